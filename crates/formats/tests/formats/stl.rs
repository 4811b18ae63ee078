use std::fs;

use meshkiln_formats::WriteOptions;

use crate::support::{Folder, areas, assert_says, spellings, triangles};

pub const SOLID: &str = "solid lid\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1e0 0 0\nvertex 0 +1.0 0\n\
                         endloop\nendfacet\nendsolid lid\n";

#[test]
fn text_in_any_spelling_and_several_solids() {
    let folder = Folder::new();
    let clean = folder.read("a.STL", SOLID);
    assert_eq!(areas(&clean), [0.5]);
    for text in
        spellings(SOLID).into_iter().chain([SOLID.to_uppercase().replace("LID\n", "lid\n").into_bytes()])
    {
        assert_eq!(folder.read("a.STL", text), clean);
    }
    let two = folder.read("a.stl", SOLID.to_owned() + &SOLID.replace(" lid", " vertex holder"));
    assert_eq!(two.nodes.iter().map(|node| &node.name).collect::<Vec<_>>(), ["lid", "vertex holder"]);
}

#[test]
fn binary_whose_header_says_solid() {
    let folder = Folder::new();
    let scene = folder.round_trip(&folder.read("a.stl", SOLID), "b.stl", &WriteOptions::default());
    let mut file = fs::read(folder.path("b.stl")).unwrap();
    file[..10].copy_from_slice(b"solid lid\n");
    assert_eq!(triangles(&folder.read("b.stl", &file)), triangles(&scene));
    let uncounted = [&file[..80], &[0; 4], &file[84..]].concat();
    assert_eq!(triangles(&folder.read("b.stl", uncounted)), triangles(&scene));
    assert_eq!(triangles(&folder.read("b.stl", [&file[..], &[0xFF; 50]].concat())), triangles(&scene));
    file.push(b'\n');
    assert_eq!(triangles(&folder.read("b.stl", &file)), triangles(&scene));
    file[80..84].fill(0xFF);
    assert_says(&folder.refusal("b.stl", &file), "its header promises 214748364834");
}

#[test]
fn broken_text_is_refused() {
    let folder = Folder::new();
    assert_says(
        &folder.refusal("a.stl", SOLID.replace("vertex 0 0 0\n", "")),
        "line 7 ends a facet with 2 vertices",
    );
    assert_says(&folder.refusal("a.stl", SOLID.replace("endsolid lid", "")), "cut short");
    assert_says(&folder.refusal("a.stl", ""), "is empty");
}
