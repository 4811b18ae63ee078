//! Scenes for the tests to write.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec2, Vec3, Vec4, dvec3, vec2, vec3};
use meshkiln_scene::*;

/// A bumpy sheet of `side` by `side` squares, with normals and UVs.
pub fn sheet(side: u32) -> Primitive {
    let row = side + 1;
    let uvs: Vec<Vec2> =
        (0..row * row).map(|i| vec2((i % row) as f32, (i / row) as f32) / side as f32).collect();
    let squares = (0..side * side).map(|i| i / side * row + i % side);
    Primitive {
        indices: squares.flat_map(|i| [i, i + 1, i + row + 1, i, i + row + 1, i + row]).collect(),
        positions: uvs.iter().map(|uv| uv.extend((uv.x * 9.0).sin() * uv.y / 7.0)).collect(),
        normals: uvs.iter().map(|uv| (*uv - 0.5).extend(1.0).normalize()).collect(),
        uv_sets: vec![uvs],
        ..Primitive::default()
    }
}

pub fn showing(primitive: Primitive) -> Scene {
    Scene {
        nodes: vec![Node { mesh: Some(0), ..Node::default() }],
        roots: vec![0],
        meshes: vec![Mesh { primitives: vec![primitive], ..Mesh::default() }],
        ..Scene::default()
    }
}

/// A sheet whose colour is a picture.
pub fn textured(pixels: Pixels) -> Scene {
    Scene {
        materials: vec![Material { base_colour_texture: Some(Texture::default()), ..Material::default() }],
        images: vec![Image { name: "paint".into(), data: ImageData::Pixels(Arc::new(pixels)) }],
        ..showing(Primitive { material: Some(0), ..sheet(2) })
    }
}

/// Smooth ramps of colour, and of alpha down to `least_alpha`.
pub fn ramps(width: u32, height: u32, least_alpha: u8) -> Pixels {
    let pixel = |i: u32| {
        let (x, y) = ((i % width * 255 / width) as u8, (i / width * 255 / height) as u8);
        [x, y, 128, y.max(least_alpha)]
    };
    Pixels { width, height, rgba: (0..width * height).map(pixel).collect() }
}

fn node(name: &str, trs: Trs) -> Node {
    let mut node = Node { name: name.into(), ..Node::default() };
    node.set_trs(trs);
    node
}

fn layered_material() -> Material {
    let transform = UvTransform { offset: vec2(0.5, 0.25), rotation: 0.3, scale: vec2(2.0, -3.0) };
    let sampler = Sampler { wrap: [Wrap::Clamp, Wrap::Mirror], nearest: true };
    let (plain, placed) =
        (Some(Texture::default()), Some(Texture { image: 0, uv_set: 1, transform, sampler }));
    Material {
        name: "lacquer".into(),
        base_colour: Vec4::new(0.8, 0.1, 0.2, 0.9),
        base_colour_texture: plain,
        metallic: 0.25,
        roughness: 0.7,
        metallic_roughness_texture: placed,
        normal_texture: plain,
        normal_scale: 2.0,
        occlusion_texture: placed,
        occlusion_strength: 0.5,
        emissive: Vec3::X,
        emissive_texture: plain,
        emissive_strength: 9.0,
        alpha_mode: AlphaMode::Mask(0.3),
        double_sided: true,
        ior: 1.33,
        dispersion: 0.1,
        specular: Specular {
            strength: 0.5,
            texture: plain,
            colour: Vec3::splat(2.0),
            colour_texture: placed,
        },
        clearcoat: Clearcoat {
            strength: 1.0,
            roughness: 0.1,
            normal_texture: plain,
            normal_scale: 0.5,
            ..Clearcoat::default()
        },
        sheen: Sheen { colour: Vec3::Y, colour_texture: plain, roughness: 0.2, roughness_texture: placed },
        transmission: Transmission { strength: 0.4, texture: plain },
        volume: Volume {
            thickness: 2.0,
            attenuation_distance: 3.0,
            attenuation_colour: Vec3::Z,
            thickness_texture: plain,
        },
        iridescence: Iridescence { strength: 0.6, ior: 1.8, thickness_max: 900.0, ..Iridescence::default() },
        anisotropy: Anisotropy { strength: 0.3, rotation: 1.0, texture: placed },
        extras: Some(r#"{"empty":[],"none":null}"#.into()),
        ..Material::default()
    }
}

/// Some of all that glTF can hold.
pub fn everything() -> Scene {
    let body = Primitive {
        material: Some(0),
        tangents: vec![Vec4::X - Vec4::W; 9],
        uv_sets: vec![sheet(2).uv_sets.concat(), vec![Vec2::ONE; 9]],
        colours: vec![Vec4::new(0.5, 0.25, 1.0, 1.0); 9],
        influence_sets: vec![vec![Influences { joints: [1, 0, 0, 0], weights: [0.75, 0.25, 0.0, 0.0] }; 9]],
        morph_targets: vec![MorphTarget {
            positions: vec![Vec3::Z; 9],
            normals: vec![Vec3::X; 9],
            tangents: Vec::new(),
        }],
        ..sheet(2)
    };
    let strand = |topology| Primitive {
        topology,
        indices: vec![1, 0],
        positions: vec![Vec3::X, Vec3::Y],
        ..Primitive::default()
    };
    let props =
        vec![Primitive { material: Some(1), ..sheet(1) }, strand(Topology::Lines), strand(Topology::Points)];
    let mirror = Trs {
        translation: dvec3(0.1, 2.0, 3.0),
        rotation: DQuat::from_rotation_x(0.4),
        scale: dvec3(1.0, -2.0, 1.0),
    };
    let rest = Trs::default();
    let channel = |node, property, interpolation, values| Channel {
        node,
        property,
        interpolation,
        times: vec![0.0, 2.0],
        values,
    };
    let older = SpecularGlossiness {
        glossiness: 0.5,
        diffuse_texture: Some(Texture::default()),
        ..Default::default()
    };
    Scene {
        voxels: Vec::new(),
        nodes: vec![
            Node {
                children: vec![1, 2],
                camera: Some(0),
                extras: Some(r#"{"mass":3}"#.into()),
                ..node("hip", mirror)
            },
            Node { light: Some(0), camera: Some(1), ..node("knee", rest) },
            Node {
                mesh: Some(1),
                instances: [1.0, 2.0].map(|x| DAffine3::from_translation(DVec3::X * x)).into(),
                ..node("props", rest)
            },
            Node { mesh: Some(0), skin: Some(0), morph_weights: vec![0.5], ..node("body", rest) },
        ],
        roots: vec![0, 3],
        meshes: vec![
            Mesh {
                name: "body".into(),
                primitives: vec![body],
                morph_weights: vec![0.25],
                morph_names: vec!["smile".into()],
                extras: None,
            },
            Mesh { primitives: props, ..Mesh::default() },
        ],
        materials: vec![
            layered_material(),
            Material { unlit: true, specular_glossiness: Some(older), ..Material::default() },
        ],
        images: vec![Image {
            name: "dots".into(),
            data: ImageData::Encoded(crate::support::png(&[[1, 2, 3, 4]]).into()),
        }],
        copyright: Some("© Somebody".into()),
        skins: vec![Skin {
            name: "leg".into(),
            joints: vec![0, 1],
            inverse_binds: vec![DAffine3::from_translation(DVec3::Y); 2],
        }],
        animations: vec![Animation {
            name: "kick".into(),
            channels: vec![
                channel(1, Property::Translation, Interpolation::Linear, vec![0.0, 0.0, 0.0, 4.0, 0.0, 0.0]),
                channel(1, Property::Rotation, Interpolation::CubicSpline, [0.0, 0.0, 0.0, 1.0].repeat(6)),
                channel(3, Property::MorphWeights, Interpolation::Step, vec![0.0, 1.0]),
            ],
        }],
        cameras: vec![
            Camera {
                name: "eye".into(),
                projection: Projection::Perspective { fov: 0.8, aspect: None },
                near: 0.1,
                far: None,
            },
            Camera {
                name: "plan".into(),
                projection: Projection::Orthographic { half_width: 2.0, half_height: 1.0 },
                near: 0.0,
                far: Some(9.0),
            },
        ],
        lights: vec![Light {
            name: "lamp".into(),
            kind: LightKind::Spot { inner: 0.1, outer: 0.5 },
            colour: vec3(1.0, 0.5, 0.0),
            intensity: 40.0,
            range: Some(5.0),
        }],
        extras: Some(r#"{"license":"CC0"}"#.into()),
        source: Source::default(),
    }
}
