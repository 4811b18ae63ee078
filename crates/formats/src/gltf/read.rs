use std::collections::HashSet;
use std::f32::consts::FRAC_PI_4;
use std::fs::File;
use std::path::Path;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Vec3};
use memmap2::Mmap;
use meshkiln_scene::{
    Animation, Camera, Channel, Interpolation, Light, LightKind, Node, Projection, Property, Scene, Skin, Trs,
};
use serde_json::Value;

use super::buffers::Data;
use super::material_fields::is_material_extension;
use super::read_material::read_materials;
use super::read_mesh::read_meshes;
use super::schema::{self, Attributes, Document, INTERPOLATIONS, PROPERTIES};
use super::{container, json, lookup};
use crate::ReadFault;
use crate::assets::Assets;

/// The extensions that are read, besides those of materials.
const EXTENSIONS: [&str; 11] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_lod",
];

pub(crate) fn read(path: &Path, assets: &mut Assets) -> Result<Scene, ReadFault> {
    let file = map(path)?;
    let (text, chunk) = container::split(&file)?;
    let document = json::parse(text)?;
    check_extensions(&document, assets)?;
    warn_of_attributes(&document, assets);
    let data = Data::load(&document, chunk, assets)?;
    let mut scene = Scene {
        materials: read_materials(&data, assets)?,
        meshes: read_meshes(&data)?,
        nodes: document.nodes.iter().map(|node| read_node(&data, node)).collect::<Result<_, _>>()?,
        skins: document.skins.iter().map(|skin| read_skin(&data, skin)).collect::<Result<_, _>>()?,
        cameras: document.cameras.iter().enumerate().map(read_camera).collect::<Result<_, _>>()?,
        lights: document.extensions.punctual.lights.iter().map(read_light).collect(),
        copyright: document.asset.copyright.clone(),
        extras: extras_text(&document.asset.extras),
        ..Scene::default()
    };
    strip_hidden_nodes(&mut scene, &document, assets);
    for animation in &document.animations {
        scene.animations.push(read_animation(&data, animation, &scene)?);
    }
    choose_roots(&mut scene, &document, assets)?;
    Ok(scene)
}

/// A GLB's accessors are copied out of it at once, so reading it into memory first would double the time.
#[allow(unsafe_code)]
fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: this holds unless another program rewrites the file in place while it is being read. The
    // mapping ends with `read`, and our own output is renamed into place, which leaves a mapping intact.
    unsafe { Mmap::map(&File::open(path)?) }
}

fn check_extensions(document: &Document, assets: &mut Assets) -> Result<(), ReadFault> {
    let unknown = |names: &[String]| {
        let known = |name: &&str| EXTENSIONS.contains(name) || is_material_extension(name);
        let names: Vec<&str> = names.iter().map(String::as_str).filter(|name| !known(name)).collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    if let Some(names) = unknown(&document.extensions_required) {
        let what = format!("the required extension {names}");
        return Err(ReadFault::Unsupported { what, remedy: "export the model without it" });
    }
    if let Some(names) = unknown(&document.extensions_used) {
        assets.warn(format!("unknown extensions are left out: {names}"));
    }
    Ok(())
}

fn warn_of_attributes(document: &Document, assets: &mut Assets) {
    for primitive in document.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let names = primitive.attributes.keys();
        for name in
            names.filter(|name| name.starts_with('_') || (name.starts_with("COLOR_") && *name != "COLOR_0"))
        {
            assets.warn(format!("the vertex attribute {name} is left out"));
        }
        let morphed = primitive.targets.iter().flat_map(Attributes::keys);
        for name in morphed.filter(|name| !["POSITION", "NORMAL", "TANGENT"].contains(&name.as_str())) {
            assets.warn(format!("the morphing of {name} is left out"));
        }
    }
}

/// Hidden nodes and those below them stay, since they may be joints or hold cameras, but show nothing.
fn strip_hidden_nodes(scene: &mut Scene, document: &Document, assets: &mut Assets) {
    let is_hidden = |&node: &usize| document.nodes[node].extensions.visibility.visible == Some(false);
    let hidden = scene.with_descendants(&Vec::from_iter((0..scene.nodes.len()).filter(is_hidden)));
    for &node in &hidden {
        (scene.nodes[node].mesh, scene.nodes[node].light) = (None, None);
    }
    if !hidden.is_empty() {
        assets.warn("the meshes and lights of hidden nodes are left out".into());
    }
}

fn choose_roots(scene: &mut Scene, document: &Document, assets: &mut Assets) -> Result<(), ReadFault> {
    if document.scenes.len() > 1 {
        assets.warn(format!("only the default one of the {} scenes is kept", document.scenes.len()));
    }
    if !document.scenes.is_empty() {
        scene.roots = lookup(&document.scenes, "scene", document.scene.unwrap_or(0))?.nodes.clone();
        return Ok(());
    }
    // Without a scene the file is a library, and all of it is meant.
    if scene.nodes.is_empty() {
        scene.nodes =
            (0..scene.meshes.len()).map(|mesh| Node { mesh: Some(mesh), ..Node::default() }).collect();
    }
    let (parents, lods) =
        (scene.parents()?, HashSet::<_>::from_iter(scene.nodes.iter().flat_map(|node| &node.lods)));
    scene.roots =
        (0..scene.nodes.len()).filter(|node| parents[*node].is_none() && !lods.contains(node)).collect();
    Ok(())
}

pub(super) fn extras_text(extras: &Option<Value>) -> Option<String> {
    extras
        .as_ref()
        .filter(|extras| extras.as_object().is_none_or(|map| !map.is_empty()))
        .map(Value::to_string)
}

fn affine(columns: [f64; 16]) -> DAffine3 {
    let DMat4 { x_axis, y_axis, z_axis, w_axis } = DMat4::from_cols_array(&columns);
    DAffine3::from_cols(x_axis.truncate(), y_axis.truncate(), z_axis.truncate(), w_axis.truncate())
}

fn rotation(numbers: [f64; 4]) -> DQuat {
    let numbers = DVec4::from(numbers);
    // Leaving a unit quaternion's bits alone makes a second conversion change nothing.
    let is_unit = (numbers.length_squared() - 1.0).abs() < 1e-12;
    DQuat::from_vec4(if is_unit { numbers } else { numbers.normalize_or(DVec4::W) })
}

fn read_node(data: &Data, source: &schema::Node) -> Result<Node, ReadFault> {
    let instancing = source.extensions.instancing.as_ref();
    let mut node = Node {
        name: source.name.clone(),
        children: source.children.clone(),
        mesh: source.mesh,
        instances: instancing
            .map_or(Ok(Vec::new()), |instancing| read_instances(data, &instancing.attributes))?,
        skin: source.skin,
        morph_weights: source.weights.clone(),
        lods: source.extensions.lod.ids.clone(),
        camera: source.camera,
        light: source.extensions.punctual.as_ref().map(|punctual| punctual.light),
        extras: extras_text(&source.extras),
        ..Node::default()
    };
    match source.matrix.map(affine).filter(|&matrix| matrix != DAffine3::IDENTITY) {
        Some(matrix) => node.transform = matrix,
        None => node.set_trs(Trs {
            translation: source.translation.into(),
            rotation: source.rotation.map_or(DQuat::IDENTITY, rotation),
            scale: source.scale.map_or(DVec3::ONE, DVec3::from),
        }),
    }
    Ok(node)
}

fn read_instances(data: &Data, attributes: &Attributes) -> Result<Vec<DAffine3>, ReadFault> {
    let Some(&first) = attributes.values().next() else { return Ok(Vec::new()) };
    let count = data.elements(first, 0)?.count;
    let elements =
        |name: &str| attributes.get(name).map(|&index| data.elements(index, count)?.counting(count));
    let vectors = |name: &str, default: DVec3| match elements(name) {
        Some(elements) => elements?.read(None, |vector| Vec3::from_array(vector).as_dvec3()),
        None => Ok(vec![default; count]),
    };
    let rotations = match elements("ROTATION") {
        Some(elements) => elements?.read(None, |numbers: [f32; 4]| rotation(numbers.map(f64::from)))?,
        None => vec![DQuat::IDENTITY; count],
    };
    let factors =
        vectors("TRANSLATION", DVec3::ZERO)?.into_iter().zip(rotations).zip(vectors("SCALE", DVec3::ONE)?);
    Ok(factors
        .map(|((translation, rotation), scale)| Trs { translation, rotation, scale }.matrix())
        .collect())
}

fn read_skin(data: &Data, skin: &schema::Skin) -> Result<Skin, ReadFault> {
    let mut inverse_binds = match skin.inverse_bind_matrices {
        Some(index) => {
            data.elements(index, 0)?.read(None, |columns: [f32; 16]| affine(columns.map(f64::from)))?
        }
        None => vec![DAffine3::IDENTITY; skin.joints.len()],
    };
    inverse_binds.truncate(skin.joints.len());
    Ok(Skin { name: skin.name.clone(), joints: skin.joints.clone(), inverse_binds })
}

fn read_animation(data: &Data, animation: &schema::Animation, scene: &Scene) -> Result<Animation, ReadFault> {
    let mut channels = Vec::new();
    for channel in &animation.channels {
        // Other targets belong to extensions, which are warned of.
        let property = PROPERTIES.into_iter().find(|&(name, _)| name == channel.target.path);
        let (Some(node), Some((_, property))) = (channel.target.node, property) else { continue };
        let mesh = lookup(&scene.nodes, "node", node)?.mesh.and_then(|mesh| scene.meshes.get(mesh));
        let targets = mesh.map_or(0, |mesh| mesh.morph_target_count());
        if property == Property::MorphWeights && targets == 0 {
            continue;
        }
        let keyframes = lookup(&animation.samplers, "animation sampler", channel.sampler)?;
        let times = data.elements(keyframes.input, 0)?.read(None, |[time]| time)?;
        let output = data.elements(keyframes.output, times.len().saturating_mul(3 * targets.max(1)))?;
        let values = match property {
            Property::Translation | Property::Scale => output.read::<3, _>(None, |v| v)?.into_flattened(),
            Property::Rotation => output.read::<4, _>(None, |v| v)?.into_flattened(),
            Property::MorphWeights => output.read(None, |[weight]| weight)?,
        };
        let named =
            INTERPOLATIONS.into_iter().find(|&(name, _)| Some(name) == keyframes.interpolation.as_deref());
        let interpolation = named.map_or(Interpolation::Linear, |(_, interpolation)| interpolation);
        channels.push(Channel { node, property, interpolation, times, values });
    }
    Ok(Animation { name: animation.name.clone(), channels })
}

fn read_camera((index, camera): (usize, &schema::Camera)) -> Result<Camera, ReadFault> {
    let (lens, projection) = match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => (lens, Projection::Perspective { fov: lens.yfov, aspect: lens.aspect_ratio }),
        (_, Some(lens)) => (lens, Projection::Orthographic { half_width: lens.xmag, half_height: lens.ymag }),
        _ => return Err(ReadFault::malformed(format_args!("camera {index}"), "has no projection")),
    };
    // Some exporters spell "no far plane" as the largest number that they have.
    let far = lens.zfar.map(|far| far.min(f32::MAX));
    Ok(Camera { name: camera.name.clone(), projection, near: lens.znear, far })
}

fn read_light(light: &schema::Light) -> Light {
    let (inner, outer) = (light.spot.inner_cone_angle, light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4));
    Light {
        name: light.name.clone(),
        kind: match light.kind {
            schema::LightKind::Directional => LightKind::Directional,
            schema::LightKind::Point => LightKind::Point,
            schema::LightKind::Spot => LightKind::Spot { inner, outer },
        },
        colour: light.color.map_or(Vec3::ONE, Vec3::from),
        intensity: light.intensity.unwrap_or(1.0),
        range: light.range.filter(|range| range.is_finite()),
    }
}
