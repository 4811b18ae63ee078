use std::collections::HashSet;

use serde_json::Value;

use crate::judge::{obeys_tileset, windows};
use crate::support::{Folder, ROADS, colour};

#[test]
fn both_layouts_give_the_same_valid_result_in_every_format() {
    let folder = Folder::new();
    folder.roads("a/data.xml", "a");
    folder.roads("roads.xml", "roads");
    folder.synth("a/data.xml -o a.png --size 17x12 --periodic");
    folder.synth("roads.xml -o b.png -o b.json -o b.tmx -o b.tmj --size 17x12 --periodic");
    let image = |name: &str| (!name.contains(' ')).then(|| folder.picture(&format!("a/{name}.png")));
    let (result, sheet) = (folder.picture("a.png"), folder.picture("b_tiles.png"));
    assert!(result == folder.picture("b.png") && obeys_tileset(&result, ROADS, true, image));
    assert!(!obeys_tileset(
        &result,
        &ROADS.replace(r#"left="bend" right="road 1""#, r#"left="bend" right="bend 2""#),
        true,
        image
    ));

    let [grid, map] =
        ["b.json", "b.tmj"].map(|name| serde_json::from_str::<Value>(&folder.text(name)).unwrap());
    let xml = folder.text("b.tmx");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let csv = xml.descendants().find(|node| node.has_tag_name("data")).unwrap().text().unwrap();
    let tiles = Vec::from_iter(csv.split(',').map(|tile| tile.trim().parse::<usize>().unwrap() - 1));
    assert!(
        tiles
            .iter()
            .enumerate()
            .all(|(at, &tile)| grid["cells"][at] == tile && map["layers"][0]["data"][at] == tile + 1)
    );
    let columns = map["tilesets"][0]["columns"].as_u64().unwrap() as usize;
    for [x, y, _] in result.positions() {
        let tile = tiles[y / 3 * 17 + x / 3];
        assert_eq!(result[[x, y, 0]], sheet[[tile % columns * 3 + x % 3, tile / columns * 3 + y % 3, 0]]);
    }
    assert_eq!(folder.synth("roads.xml -o c.png --subset straight")["labels"], 3);
    folder.synth("roads.xml -o c.png --complete b.json --seed 9");
    assert!(folder.picture("c.png") == result);
}

#[test]
fn a_tile_without_symmetry_is_turned_and_mirrored_with_its_rules() {
    let folder = Folder::new();
    let set = r#"<set><tiles><tile name="f" symmetry="F"/></tiles><neighbors>
        <neighbor left="f" right="f 4"/><neighbor left="f 4" right="f"/>
        <neighbor left="f 1" right="f SEVEN"/><neighbor left="f SEVEN" right="f 1"/></neighbors></set>"#;
    for (file, number) in [("f/data.xml", "7"), ("f.xml", "5")] {
        folder.write(file, set.replace("SEVEN", number));
        folder.draw("f/f.png", "ab cd");
        let mut corners = HashSet::new();
        for seed in 0..12 {
            folder.synth(&format!("{file} -o out.png --size 4x4 --seed {seed}"));
            // Every tile is the mirror of its neighbours, so the pixels on both sides of a seam agree.
            let result = folder.picture("out.png");
            let seams = || result.positions().filter(|&[seam, ..]| seam % 2 == 1 && seam < 7);
            assert!(seams().all(|[a, b, _]| result[[a, b, 0]] == result[[a + 1, b, 0]]
                && result[[b, a, 0]] == result[[b, a + 1, 0]]));
            corners.insert(result.values[..2].to_vec());
        }
        assert!(corners.len() > 4);
    }
}

#[test]
fn rules_for_one_direction_do_not_turn() {
    let folder = Folder::new();
    let set = r#"<set turn="False"><tiles><tile name="sky"/><tile name="soil"/></tiles><neighbors>
        <neighbor left="sky" right="sky"/><neighbor left="soil" right="soil"/><neighbor left="sky" right="soil"/>
        <neighbor top="sky" bottom="sky"/><neighbor top="sky" bottom="soil"/><neighbor top="soil" bottom="soil"/>
        <neighbor left="cloud" right="sky"/><neighbor left="sky 3" right="sky"/></neighbors></set>"#;
    folder.write("set/data.xml", set);
    folder.draw("set/sky.png", ".");
    folder.draw("set/SOIL.PNG", "#");
    let report = folder.synth("set/data.xml -o out.png --border top=sky --border bottom=soil");
    let result = folder.picture("out.png");
    for size in [[2, 1, 1], [1, 2, 1]] {
        assert!(!windows(&result, size, 1, false).contains(&vec![colour(b'#'), colour(b'.')]));
    }
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("the tile `cloud`") && warnings.contains("variant 3 of `sky`"));
    folder.refuses("set/data.xml -o no.png --pin 0,0=soil --pin 0,5=sky", 1, "proved impossible");
}

#[test]
fn a_file_is_read_as_people_save_it_and_mistakes_are_named() {
    let folder = Folder::new();
    folder.roads("a/data.xml", "a");
    folder.synth("a/data.xml -o clean.png");
    let loose = ROADS
        .replace('\n', "\r\n")
        .replace("\"I\"", "\" i \"")
        .replace("road 1", "road  1")
        .replace("<neighbor ", "<Neighbour ");
    folder.write(
        "a/data.xml",
        Vec::from_iter(format!("\u{feff}{loose}").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    folder.synth("a/data.xml -o loose.png");
    assert!(folder.picture("clean.png") == folder.picture("loose.png"));
    for (text, cause) in [
        (ROADS.replace("0.5", "0,5"), "line 5: <tile> has weight=\"0,5\""),
        (ROADS.replace("\"L\"", "\"Q\""), "symmetry=\"Q\""),
        (ROADS.replace("bend", "curve"), "`curve.png` is not in"),
        (ROADS[..200].to_owned(), "not valid XML"),
        ("<a>".repeat(100_000), "nests deeper"),
    ] {
        folder.write("a/data.xml", text);
        folder.refuses("a/data.xml -o out.png", 1, cause);
    }
}
