//! Opening, and each panel's job from its form to its file.

use eframe::egui::{Key, vec2};
use egui_kittest::kittest::Queryable;
use meshkiln::scene::Pixels;
use meshkiln::{DeviceChoice, formats, sample};

use crate::user::User;

fn with_sample() -> User {
    let user = User::new(Some(&sample()), DeviceChoice::Cpu);
    assert!(user.picture(0).is_some() && user.picture(1).is_none());
    user
}

#[test]
fn a_remesh_can_be_cancelled_changed_exported_and_reverted() {
    let mut user = with_sample();
    let source = user.picture(0);
    user.enter("Triangles", "600");
    user.enter("Texture", "64");
    user.enter("Resolution", "400");
    user.press("Run remesh");
    user.click("Cancel");
    assert_eq!([user.text("Stages"), user.text("Dismiss")], [None, None]);
    assert!(user.picture(1).is_none());

    user.enter("Resolution", "40");
    user.wait();
    ["Before", "The atlas", "64 × 64 texels", "simplify", "watertight"]
        .into_iter()
        .for_each(|text| user.assert_reads(text));
    assert!(user.picture(1).is_some_and(|result| Some(result) != source) && user.picture(0) == source);

    user.enter("Texture", "128");
    user.wait();
    assert_eq!(
        user.text("Kept from").unwrap(),
        "Kept from the last run: load, prepare, remesh, simplify, chart"
    );
    user.assert_reads("128 × 128 texels");
    let exported = formats::read(&user.export_and_compare(), &Default::default()).unwrap();
    assert!((300..=600).contains(&exported.triangle_count()));

    user.drag(user.place("Split").center(), vec2(-400.0, 0.0));
    assert!(user.picture(0).is_none() && user.picture(1).is_some());
    user.click("Revert");
    assert!(user.picture(0) == source && user.picture(1).is_none() && user.text("Stages").is_none());
}

#[test]
fn a_bad_file_gives_a_message_and_leaves_the_model() {
    let mut user = with_sample();
    let (before, whole) = (user.picture(0), std::fs::read(user.input()).unwrap());
    for (name, bytes) in [("cut.glb", &whole[..whole.len() / 2]), ("empty.obj", b""), ("bad.svo", b"no tree")]
    {
        let path = user.folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        user.drop_file(&path);
        user.wait();
        user.assert_reads(&format!("{name}: "));
        assert!(user.picture(0) == before);
        user.assert_reads("a $(model)");
    }
    user.enter("Triangles", "many");
    user.assert_reads("invalid value 'many' for '--triangles");
}

#[test]
fn an_export_never_replaces_the_input_and_asks_before_it_replaces_another_file() {
    let mut user = with_sample();
    let (input, other) = (std::fs::read(user.input()).unwrap(), user.folder.path().join("other.glb"));
    ["Triangles", "Texture", "Resolution"].into_iter().for_each(|field| user.enter(field, "32"));
    user.enter("Output", user.input().to_str().unwrap());
    user.click("Export");
    user.assert_reads("Dismiss");
    assert!(std::fs::read(user.input()).unwrap() == input);

    std::fs::write(&other, "precious").unwrap();
    user.enter("Output", other.to_str().unwrap());
    user.click("Export");
    user.click("Keep it");
    assert_eq!(std::fs::read(&other).unwrap(), b"precious");
    user.click("Export");
    user.click("Replace it");
    assert!(std::fs::read(&other).unwrap().starts_with(b"glTF"));

    let library = other.with_extension("mtl");
    std::fs::write(&library, "precious").unwrap();
    user.enter("Output", other.with_extension("obj").to_str().unwrap());
    user.click("Export");
    user.click("Keep it");
    assert_eq!(std::fs::read(&library).unwrap(), b"precious");
}

#[test]
fn voxels_are_made_exported_and_opened_alone_or_in_a_world() {
    let mut user = with_sample();
    user.click("Voxelize");
    user.enter("Resolution", "24");
    user.click("Run voxelize");
    user.assert_reads(" x 24 x ");
    let (tree, world) = (user.folder.path().join("tree.svo"), user.folder.path().join("world.toml"));
    std::fs::rename(user.export_and_compare(), &tree).unwrap();
    std::fs::write(
        &world,
        "[[object]]\nfile = \"tree.svo\"\n[[object]]\nfile = \"tree.svo\"\ntranslation = [3, 0, 0]\n",
    )
    .unwrap();

    let mut pictures = vec![user.picture(0)];
    for path in [tree, world] {
        user.enter("Model", path.to_str().unwrap());
        user.wait();
        assert!(
            user.text("Dismiss").is_none()
                && user.picture(1).is_none()
                && !pictures.contains(&user.picture(0))
        );
        user.assert_reads("Voxel objects");
        pictures.push(user.picture(0));
    }
}

#[test]
fn a_grid_fills_in_live_and_keeps_a_pinned_cell() {
    let mut user = User::new(None, DeviceChoice::Cpu);
    let (mut dot, example) =
        (Pixels { width: 8, height: 8, rgba: vec![[255; 4]; 64] }, user.folder.path().join("dot.png"));
    dot.rgba[27] = [255, 0, 0, 255];
    std::fs::write(&example, formats::encode_png(&dot).unwrap()).unwrap();
    user.drop_file(&example);
    let mut seen = Vec::new();
    user.wait_until(|user| {
        seen.extend(user.text("% decided").filter(|text| !seen.contains(text)));
        user.viewer().is_idle()
    });
    assert!(seen.len() > 2, "{seen:?}");
    user.wait();
    user.assert_reads("100% decided");

    user.click("#ff0000");
    let grid = user.place("% decided");
    user.drag(grid.lerp_inside(vec2(10.5, 30.5) / 48.0), vec2(0.0, 0.0));
    user.assert_reads("--pin '10,30=#ff0000'");
    let result = formats::synthesis::read_pixels(&user.export_and_compare()).unwrap();
    assert_eq!(result.rgba[30 * 48 + 10], [255, 0, 0, 255]);
    user.click("Free all cells");
    assert!(user.text("--pin").is_none());
}

#[test]
fn the_camera_orbits_flies_and_frames() {
    let mut user = with_sample();
    user.click("Render");
    let camera = |user: &User| {
        let words = shlex::split(&user.text("meshkiln render").unwrap().replace('=', " ")).unwrap();
        ["--eye", "--target"].map(|option| {
            let value = &words[words.iter().position(|word| word == option).unwrap() + 1];
            meshkiln::glam::DVec3::from_slice(&Vec::from_iter(value.split(',').map(|it| it.parse().unwrap())))
        })
    };
    user.click("Shaded");
    let ([eye, target], middle) = (camera(&user), user.window.get_by_label("Picture").rect().center());
    user.drag(middle, vec2(-100.0, 0.0));
    let [turned, same] = camera(&user);
    assert!(same == target && (turned.y - eye.y).abs() < 1e-3);
    assert!((turned.distance(target) - eye.distance(target)).abs() < 1e-3);
    assert!((eye - target).cross(turned - target).y > 1.0, "dragging to the left goes counter-clockwise");

    user.click("Fly");
    user.drag(middle, vec2(0.0, 60.0));
    let [stood, lower] = camera(&user);
    assert!(stood.distance(turned) < 1e-3 && lower.y < target.y - 0.1);
    user.window.key_down(Key::W);
    user.window.run_steps(4);
    user.window.key_up(Key::W);
    user.wait();
    assert!((camera(&user)[0] - stood).normalize().dot((lower - stood).normalize()) > 0.999);
    user.click("Frame");
    assert!(camera(&user)[1].distance(target) < 0.5);
}
