use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::Vec3;
use meshkiln_formats::WriteOptions;
use meshkiln_scene::{Material, Primitive, Scene, Topology};
use serde_json::{Value, json};

use crate::samples::{ramps, sheet, showing, textured};
use crate::support::{Folder, areas, assert_says, first, spellings};

/// Four corners as normalised bytes, interleaved with colours, then a sparse index and value.
pub fn square() -> Value {
    let rows: [[u8; 8]; 5] = [
        [0, 0, 0, 0, 255, 0, 0, 0],
        [255, 0, 0, 0, 0, 255, 0, 0],
        [0, 255, 0, 0, 0, 0, 255, 0],
        [255, 255, 0, 0, 0, 0, 0, 0],
        [3, 0, 0, 0, 51, 102, 255, 0],
    ];
    let uri = format!("data:application/octet-stream;base64,{}", STANDARD.encode(rows.as_flattened()));
    let accessor = |offset| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC3" });
    json!({
        "asset": { "version": "2.0" },
        "extensionsRequired": ["KHR_mesh_quantization"],
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "COLOR_0": 1 }, "mode": 5 }] }],
        "accessors": [accessor(0), accessor(4)],
        "bufferViews": [
            { "buffer": 0, "byteLength": 32, "byteStride": 8 },
            { "buffer": 0, "byteOffset": 32, "byteLength": 8 },
        ],
        "buffers": [{ "byteLength": 40, "uri": uri }],
    })
}

fn changed(pointer: &str, value: Value) -> String {
    let (mut document, (parent, key)) = (square(), pointer.rsplit_once('/').unwrap());
    document.pointer_mut(parent).unwrap()[key] = value;
    document.to_string()
}

#[test]
fn interleaved_quantised_strip() {
    let folder = Folder::new();
    let scene = folder.read("a.gltf", square().to_string());
    assert_eq!((areas(&scene), first(&scene).colours[1].truncate()), (vec![0.5, 0.5], Vec3::Y));
    // JSON is never UTF-16 in glTF.
    for text in &spellings(&format!("{:#}", square()))[..6] {
        assert_eq!(folder.read("a.gltf", text), scene);
    }
}

#[test]
fn every_mode_becomes_a_list() {
    for (mode, topology, indices) in [
        (0, Topology::Points, &[0, 1, 2, 3][..]),
        (1, Topology::Lines, &[0, 1, 2, 3]),
        (2, Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (3, Topology::Lines, &[0, 1, 1, 2, 2, 3]),
        (4, Topology::Triangles, &[0, 1, 2]),
        (5, Topology::Triangles, &[0, 1, 2, 1, 3, 2]),
        (6, Topology::Triangles, &[1, 2, 0, 2, 3, 0]),
    ] {
        let scene = Folder::new().read("a.gltf", changed("/meshes/0/primitives/0/mode", json!(mode)));
        assert_eq!((first(&scene).topology, &first(&scene).indices[..]), (topology, indices));
    }
}

#[test]
fn sparse_values_replace_their_elements() {
    let indices = json!({ "bufferView": 1, "componentType": 5121 });
    let sparse = json!({ "count": 1, "indices": indices, "values": { "bufferView": 1, "byteOffset": 4 } });
    let scene = Folder::new().read("a.gltf", changed("/accessors/0/sparse", sparse));
    assert_eq!(first(&scene).positions[2..], [Vec3::Y, Vec3::new(0.2, 0.4, 1.0)]);
}

#[test]
fn what_is_left_out_is_warned_of() {
    let scene = Folder::new().read("a.gltf", changed("/extensionsUsed", json!(["ACME_glitter"])));
    assert_says(&scene.source.warnings[0], "ACME_glitter");
    let scene = Folder::new().read("a.gltf", changed("/meshes/0/primitives/0/attributes/_HEAT", json!(1)));
    assert_says(&scene.source.warnings[0], "_HEAT");
    let targets = changed("/meshes/0/primitives/0/targets", json!([{ "COLOR_0": 1 }]));
    assert_says(&Folder::new().read("a.gltf", targets).source.warnings[0], "morphing of COLOR_0");
}

#[test]
fn too_many_triangles_are_refused_before_they_are_read() {
    let mut document = square();
    document["accessors"][0]["count"] = json!(900_000_000);
    document["meshes"] = json!([document["meshes"][0], document["meshes"][0]]);
    assert_says(&Folder::new().refusal("a.gltf", document.to_string()), "the limit is 500000000");
}

#[test]
fn faults_name_their_place() {
    let folder = Folder::new();
    let packed =
        json!({ "buffer": 0, "byteLength": 8, "byteStride": 4, "count": 1u64 << 40, "mode": "ATTRIBUTES" });
    let draco = json!({ "KHR_draco_mesh_compression": { "bufferView": 0, "attributes": {} } });
    let unbacked = json!([{ "componentType": 5126, "count": 1u64 << 40, "type": "VEC3" }]);
    for (pointer, value, words) in [
        ("/extensionsRequired", json!(["ACME_glitter"]), "required extension ACME_glitter"),
        ("/asset/version", json!("1.0"), "glTF version 1.0"),
        ("/asset/version", json!("20.0"), "glTF version 20.0"),
        ("/asset", json!({ "version": "2.1", "minVersion": "2.1" }), "glTF version 2.1"),
        ("/accessors/0/count", json!(4.5), "is not glTF"),
        ("/accessors/0/count", json!(u64::MAX), "accessor 0 promises"),
        ("/accessors", unbacked, "accessor 0 promises"),
        ("/accessors/1/count", json!(3), "accessor 1 has 3 elements where 4"),
        ("/accessors/0/type", json!("VEC2"), "accessor 0 has 2 components"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0 wants 32 bytes"),
        (
            "/bufferViews/1/extensions",
            json!({ "EXT_meshopt_compression": packed }),
            "buffer view 1 promises more",
        ),
        ("/meshes/0/primitives/0/extensions", draco, "damaged Draco data"),
        ("/meshes/0/primitives/0/indices", json!(7), "accessor 7 is used, but there are 2"),
        ("/meshes/0/primitives/0/material", json!(0), "refers to material 0"),
        ("/meshes/0/weights", json!([1e300]), "mesh 0 has a number that is NaN, or too large"),
        ("/nodes/0/weights", json!([1e300]), "node 0 has a number"),
        ("/materials", json!([{ "alphaMode": "MASK", "alphaCutoff": 1e300 }]), "material 0 has a number"),
        ("/cameras", json!([{ "perspective": { "yfov": 1e300, "znear": 1 } }]), "camera 0 has a number"),
        (
            "/extensions",
            json!({ "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 1e300 }] } }),
            "light 0 has a number",
        ),
        ("/nodes/0/extensions", json!({ "MSFT_lod": { "ids": [3] } }), "node 0 refers to node 3"),
        ("/nodes/0/children", json!([0]), "cycle"),
        ("/nodes/0/skin", json!(2), "node 0 refers to skin 2"),
        (
            "/buffers/0/uri",
            json!("https://example.invalid/a.bin"),
            "buffer `https://example.invalid/a.bin` is not in",
        ),
    ] {
        assert_says(&folder.refusal("a.gltf", changed(pointer, value)), words);
    }
}

#[test]
fn an_empty_primitive_that_an_optimiser_left_does_not_hide_the_rest() {
    let mut document = square();
    let empty =
        json!({ "bufferView": 1, "byteOffset": 12, "componentType": 5126, "count": 0, "type": "VEC3" });
    document["accessors"].as_array_mut().unwrap().push(empty);
    document["meshes"][0]["primitives"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "attributes": { "POSITION": 2 } }));
    assert_eq!(Folder::new().read("a.gltf", document.to_string()).triangle_count(), 2);
}

#[test]
fn integers_may_have_a_fraction_or_an_exponent() {
    let folder = Folder::new();
    let plain = folder.round_trip(&textured(ramps(2, 2, 0)), "a.gltf", &WriteOptions::default());
    let text = std::fs::read_to_string(folder.path("a.gltf")).unwrap();
    assert!(text.contains("\"index\": 0") && text.contains("5126"));
    assert_eq!(folder.read("a.gltf", text.replace(": 0\n", ": 0.0\n").replace("5126", "5.126e3")), plain);
}

#[test]
fn a_later_minor_version_is_read() {
    let asset = json!({ "version": "2.7", "minVersion": "2.0" });
    assert_eq!(Folder::new().read("a.gltf", changed("/asset", asset)).triangle_count(), 2);
}

#[test]
fn a_hidden_node_hides_those_below_it() {
    let shown = |visible: bool| json!({ "KHR_node_visibility": { "visible": visible } });
    let nodes = json!([
        { "mesh": 0, "children": [1] },
        { "mesh": 0, "children": [2], "extensions": shown(false) },
        { "mesh": 0, "extensions": shown(true) },
    ]);
    let scene = Folder::new().read("a.gltf", changed("/nodes", nodes));
    assert_eq!(scene.triangle_count(), 2);
    assert_says(&scene.source.warnings[0], "hidden nodes");
}

#[test]
fn materials_are_written_as_their_extensions_demand() {
    let written = |material: Material| {
        let bare = Primitive { normals: Vec::new(), material: Some(0), ..sheet(1) };
        let scene = Scene { materials: vec![material], ..showing(bare) };
        Folder::new().round_trip(&scene, "a.glb", &WriteOptions::default())
    };
    let unlit = Material { unlit: true, ..Material::default() };
    assert_eq!(written(Material { ior: 2.0, ..unlit.clone() }).materials, [unlit]);
    let mut brushed = Material::default();
    brushed.anisotropy.strength = 0.5;
    let scene = written(brushed);
    assert_eq!((first(&scene).normals.len(), first(&scene).tangents.len()), (6, 6));
}
