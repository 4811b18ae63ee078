use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{DVec3, dvec3};
use meshkiln_formats::WriteOptions;
use meshkiln_scene::Scene;

use crate::support::{Folder, assert_says, png, texels, triangles};

/// A textured square in centimetres with z up, turned about a pivot. A bone, which slides along x
/// for a second, moves its first corner, and a morph target lifts its second.
pub fn square() -> String {
    let picture = STANDARD.encode(png(&[[9, 8, 7, 255]]));
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
    FBXVersion: 7400
}}
GlobalSettings: {{
    Properties70: {{
        P: "UpAxis", "int", "Integer", "",2
        P: "UpAxisSign", "int", "Integer", "",1
        P: "FrontAxis", "int", "Integer", "",1
        P: "FrontAxisSign", "int", "Integer", "",-1
        P: "CoordAxis", "int", "Integer", "",0
        P: "CoordAxisSign", "int", "Integer", "",1
        P: "UnitScaleFactor", "double", "Number", "",1
    }}
}}
Objects: {{
    Geometry: 1, "Geometry::square", "Mesh" {{
        Vertices: *12 {{ a: 0,0,0,100,0,0,100,100,0,0,100,0 }}
        PolygonVertexIndex: *4 {{ a: 0,1,2,-4 }}
    }}
    Model: 2, "Model::lid", "Mesh" {{
        Properties70: {{
            P: "RotationPivot", "Vector3D", "Vector", "",100,0,0
            P: "Lcl Rotation", "Lcl Rotation", "", "A",0,0,180
        }}
    }}
    Material: 3, "Material::paint", "" {{
        ShadingModel: "phong"
    }}
    Texture: 4, "Texture::paint", "" {{
        RelativeFilename: "maps\paint.png"
    }}
    Video: 5, "Video::paint", "Clip" {{
        RelativeFilename: "maps\paint.png"
        Content: , "{picture}"
    }}
    Model: 6, "Model::bone", "LimbNode" {{
    }}
    Deformer: 7, "Deformer::skin", "Skin" {{
    }}
    Deformer: 8, "SubDeformer::cluster", "Cluster" {{
        Indexes: *1 {{ a: 0 }}
        Weights: *1 {{ a: 1 }}
        Transform: *16 {{ a: -1,0,0,0,0,-1,0,0,0,0,1,0,200,0,0,1 }}
        TransformLink: *16 {{ a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }}
    }}
    AnimationStack: 9, "AnimStack::slide", "" {{
    }}
    AnimationLayer: 10, "AnimLayer::base", "" {{
    }}
    AnimationCurveNode: 11, "AnimCurveNode::T", "" {{
    }}
    AnimationCurve: 12, "AnimCurve::", "" {{
        KeyTime: *2 {{ a: 0,46186158000 }}
        KeyValueFloat: *2 {{ a: 0,100 }}
        KeyAttrFlags: *1 {{ a: 4 }}
        KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}
        KeyAttrRefCount: *1 {{ a: 2 }}
    }}
    Deformer: 13, "Deformer::shapes", "BlendShape" {{
    }}
    Deformer: 14, "SubDeformer::lift", "BlendShapeChannel" {{
        FullWeights: *1 {{ a: 100 }}
    }}
    Geometry: 15, "Geometry::lift", "Shape" {{
        Indexes: *1 {{ a: 1 }}
        Vertices: *3 {{ a: 0,0,300 }}
    }}
    AnimationCurveNode: 16, "AnimCurveNode::DeformPercent", "" {{
    }}
}}
Connections: {{
{}
    C: "OP",4,3, "DiffuseColor"
    C: "OP",11,6, "Lcl Translation"
    C: "OP",12,11, "d|X"
    C: "OP",16,14, "DeformPercent"
    C: "OP",12,16, "d|DeformPercent"
}}
"#,
        [
            (2, 0),
            (1, 2),
            (3, 2),
            (5, 4),
            (6, 0),
            (7, 1),
            (8, 7),
            (6, 8),
            (10, 9),
            (11, 10),
            (13, 1),
            (14, 13),
            (15, 14),
            (16, 10)
        ]
        .map(|(child, parent)| format!("    C: \"OO\",{child},{parent}"))
        .join("\n")
    )
}

#[track_caller]
fn assert_first_triangle(scene: &Scene, expected: [DVec3; 3]) {
    let corners = triangles(scene)[0];
    assert!(
        corners.iter().zip(expected).all(|(corner, expected)| corner.distance(expected) < 1e-5),
        "{corners:?}"
    );
}

#[test]
fn units_axes_pivots_and_embedded_textures() {
    for text in [square(), square().replace('\n', "\r\n"), format!("\u{feff}{}", square())] {
        let scene = Folder::new().read("a.FBX", text);
        assert_first_triangle(&scene, [dvec3(2.0, 0.0, 0.0), DVec3::X, dvec3(1.0, 0.0, 1.0)]);
        assert_eq!(texels(&scene, scene.materials[0].base_colour_texture), [[9, 8, 7, 255]]);
    }
}

#[test]
fn skins_and_morphs_play_after_conversion() {
    let folder = Folder::new();
    let mut scene = folder.round_trip(&folder.read("a.fbx", square()), "a.glb", &WriteOptions::default());
    scene.pose(scene.find_animation("slide").unwrap(), 0.5).unwrap();
    assert_first_triangle(&scene, [dvec3(2.5, 0.0, 0.0), dvec3(1.0, 1.5, 0.0), dvec3(1.0, 0.0, 1.0)]);
}

#[test]
fn damage_is_refused() {
    let folder = Folder::new();
    assert_says(
        &folder.refusal("a.fbx", square().replace("0,1,2,-4", "0,1,9,-4")),
        "has an index out of range",
    );
    let cut_at = |word: &str| square().split_once(word).unwrap().0.to_owned();
    assert_says(&folder.refusal("a.fbx", cut_at("Connections")), "places nothing in its scene");
    assert_says(
        &folder.refusal("a.fbx", cut_at("Weights")),
        &format!("before byte {}", cut_at("Weights").len()),
    );
}

#[test]
fn blender_means_the_inverse_of_a_texture_s_scale() {
    let scaled = square().replacen(
        r#"Texture: 4, "Texture::paint", "" {"#,
        r#"Texture: 4, "Texture::paint", "" { Properties70: { P: "Scaling", "Vector3D", "Vector", "",0.25,0.5,1 }"#,
        1,
    );
    let by_blender = scaled.replace(
        "FBXVersion: 7400",
        "FBXVersion: 7400\nCreator: \"Blender (stable FBX IO) - 4.2.0 - 5.12.3\"",
    );
    for (text, scale) in [(scaled, [0.25, 0.5]), (by_blender, [4.0, 2.0])] {
        let scene = Folder::new().read("a.fbx", text);
        assert_eq!(scene.materials[0].base_colour_texture.unwrap().transform.scale.to_array(), scale);
    }
}
