use glam::{Vec2, Vec4};
use meshkiln_scene::Topology;

use crate::support::{Folder, areas, assert_says, first, png, spellings, texels};

const VERTICES: &str = "element vertex 4\nproperty float x\nproperty float y\nproperty float z\n";
const CORNERS: &str = "0 0 0\n1 0 0\n1 1 0\n0 1 0\n";
const INDICES: &str = "property list uchar int vertex_indices\n";

pub fn square() -> String {
    format!("ply\nformat ascii 1.0\n{VERTICES}element face 1\n{INDICES}end_header\n{CORNERS}4 0 1 2 3\n")
}

#[test]
fn text_and_both_byte_orders_agree() {
    let folder = Folder::new();
    let clean = folder.read("a.ply", square());
    assert_eq!(areas(&clean), [0.5, 0.5]);
    for text in spellings(&square()) {
        assert_eq!(folder.read("a.ply", text), clean);
    }
    for (order, is_big) in [("little", false), ("big", true)] {
        let word = |word: u32| if is_big { word.to_be_bytes() } else { word.to_le_bytes() };
        let header = format!(
            "ply\r\nformat binary_{order}_endian 1.0\r\n{VERTICES}element face 1\r\n{INDICES}end_header\r\n"
        );
        let mut file = header.into_bytes();
        file.extend(CORNERS.split_whitespace().flat_map(|x| word(x.parse::<f32>().unwrap().to_bits())));
        file.push(4);
        file.extend((0..4).flat_map(word));
        assert_eq!(folder.read("a.ply", file), clean);
    }
}

#[test]
fn a_quad_or_a_fault_far_into_a_binary_file_of_triangles() {
    let file = |odd_face: &[i32]| {
        let header = format!(
            "ply\nformat binary_little_endian 1.0\n{VERTICES}element face 40001\n{INDICES}end_header\n"
        );
        let mut file = header.into_bytes();
        file.extend(CORNERS.split_whitespace().flat_map(|x| x.parse::<f32>().unwrap().to_le_bytes()));
        for face in (0..40_001).map(|index| if index == 20_000 { odd_face } else { &[0, 1, 2] }) {
            file.push(face.len() as u8);
            file.extend(face.iter().flat_map(|index| index.to_le_bytes()));
        }
        file
    };
    let folder = Folder::new();
    assert_eq!(areas(&folder.read("a.ply", file(&[0, 1, 2, 3]))), [0.5; 40_002]);
    assert_says(&folder.refusal("a.ply", file(&[0, 1, -1])), "face 20000 refers to vertex -1");
}

#[test]
fn faces_have_colours_uvs_and_textures_of_their_own() {
    let folder = Folder::new();
    let colours = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
    let file = format!(
        "ply\n{VERTICES}element face 2\n{INDICES}{colours}end_header\n{CORNERS}3 0 1 2 255 0 0\n3 0 2 3 0 0 255"
    );
    assert_eq!(
        first(&folder.read("a.ply", file)).colours,
        [[Vec4::X + Vec4::W; 3], [Vec4::Z + Vec4::W; 3]].concat()
    );

    folder.put("one.png", png(&[[1; 4]]));
    folder.put("number two.png", png(&[[2; 4]]));
    let file = format!(
        "ply\ncomment TextureFile one.png\ncomment TextureFile number two.png \n{VERTICES}element face 2\n{INDICES}\
         property list uchar float texcoord\nproperty int texnumber\nend_header\n\
         {CORNERS}3 0 1 2 6 0 0 1 0 1 1 0\n3 0 2 3 6 0 0 1 1 0 1 1"
    );
    let scene = folder.read("a.ply", file);
    let second = &scene.meshes[0].primitives[1];
    assert_eq!(second.uv_sets, [[Vec2::Y, Vec2::X, Vec2::ZERO]]);
    assert_eq!(texels(&scene, scene.materials[second.material.unwrap()].base_colour_texture), [[2; 4]]);
}

#[test]
fn clouds_strips_and_other_elements() {
    let folder = Folder::new();
    let cloud =
        folder.read("a.ply", format!("ply\n{VERTICES}element face 0\n{INDICES}end_header\n{CORNERS}"));
    assert_eq!((first(&cloud).topology, first(&cloud).indices.len()), (Topology::Points, 4));
    let others = "element camera 1\nproperty list uchar float lens\n";
    let file = format!(
        "ply\n{others}{VERTICES}element tristrips 1\n{INDICES}end_header\n2 5 5\n{CORNERS}8 0 1 3 2 -1 0 1 2"
    );
    let strips = folder.read("a.ply", file);
    assert_eq!((areas(&strips), strips.source.warnings.len()), (vec![0.5; 3], 1));
}

#[test]
fn faults_name_their_place() {
    let folder = Folder::new();
    for (from, to, words) in [
        ("2 3\n", "2 4\n", "line 14 refers to vertex 4, but there are 4"),
        ("1 1 0", "1 inf 0", "line 12 has a position that is NaN or infinite"),
        ("face 1", "face 999999999999999", "face 1 is cut short"),
        ("ascii", "binary_big_endian", "its header promises at least"),
        ("float z", "real z", "line 6 has `real` where a type"),
        ("float z", "float w", "gives no x, y and z"),
        ("end_header", "end", "no `end_header`"),
    ] {
        assert_says(&folder.refusal("a.ply", square().replace(from, to)), words);
    }
}
