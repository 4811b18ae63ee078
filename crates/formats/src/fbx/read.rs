use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use glam::DQuat;
use meshkiln_scene::{Camera, Light, LightKind, MAX_DEPTH, Node, Projection, Scene, Trs};
use ufbx::{AllocatorOpts, CoordinateAxes, ErrorType, LoadOpts};

use super::animation::read_animations;
use super::material::read_materials;
use super::mesh::{read_mesh, read_skin};
use super::{index, point, vector};
use crate::ReadFault;
use crate::assets::Assets;
use crate::plain::drop_colours_under_textures;

pub(crate) fn read(path: &Path, assets: &mut Assets) -> Result<Scene, ReadFault> {
    let file = fs::read(path)?;
    // Far more than any real file expands to, and little enough to stop one that lies about its counts.
    let memory_limit = (1 << 28) + file.len().saturating_mul(256);
    let source = load(&file, memory_limit)?;
    drop(file);

    let mut scene = Scene { roots: vec![index(&source.root_node.element)], ..Scene::default() };
    // FBX gives materials to nodes, so a mesh is made once for each list of them.
    let mut meshes = HashMap::new();
    let revealed = revealed_elements(&source);
    let is_visible = |node: &ufbx::Node| is_visible(node, &revealed);
    let shows_any = source.nodes.iter().any(|node| node.mesh.is_some() && is_visible(node));
    for node in &source.nodes {
        let mut ours = read_node(node);
        if node.mesh.is_some() && shows_any && !is_visible(node) {
            assets.warn("the meshes of hidden nodes are left out".into());
        } else if let Some(mesh) = &node.mesh {
            if mesh.num_triangles == 0 && mesh.num_vertices > 0 {
                assets.warn("meshes without faces are left out".into());
            }
            let materials: Vec<usize> =
                node.materials.iter().map(|material| index(&material.element)).collect();
            ours.mesh = Some(*meshes.entry((index(&mesh.element), materials)).or_insert_with_key(
                |(_, materials)| {
                    scene.meshes.push(read_mesh(mesh, materials));
                    scene.meshes.len() - 1
                },
            ));
            ours.skin = read_skin(mesh, node).map(|skin| push(&mut scene.skins, skin));
        }
        ours.camera = node.camera.as_deref().map(|camera| push(&mut scene.cameras, read_camera(camera)));
        ours.light = node.light.as_deref().map(|light| push(&mut scene.lights, read_light(light)));
        scene.nodes.push(ours);
    }
    if !source.nurbs_surfaces.is_empty() {
        assets.warn("NURBS surfaces are left out".into());
    }
    scene.materials = read_materials(&source, assets)?;
    drop_colours_under_textures(&mut scene, assets);
    scene.animations = read_animations(&source, memory_limit)?;
    Ok(scene)
}

/// Hiding does not pass to children, since a character is often shown without its skeleton.
fn is_visible(node: &ufbx::Node, revealed: &HashSet<u32>) -> bool {
    let node = node.parent.as_deref().filter(|_| node.is_geometry_transform_helper).unwrap_or(node);
    node.visible || revealed.contains(&node.element.element_id)
}

/// Those that some animation shows.
fn revealed_elements(source: &ufbx::Scene) -> HashSet<u32> {
    let shows = |property: &&ufbx::AnimProp| {
        let mut keys = property.anim_value.curves.iter().flatten().flat_map(|curve| &curve.keyframes);
        &*property.prop_name == "Visibility" && keys.any(|key| key.value != 0.0)
    };
    let properties = source.anim_layers.iter().flat_map(|layer| &layer.anim_props);
    properties.filter(shows).map(|property| property.element.element_id).collect()
}

fn push<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}

/// Units and axes go into the root's transform. Pivots, offsets of geometry and the ways of
/// inheriting scale that glTF lacks become plain transforms, on extra nodes where need be.
fn options<'a>(memory_limit: usize) -> LoadOpts<'a> {
    let allocator = || AllocatorOpts { memory_limit, ..AllocatorOpts::default() };
    LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: MAX_DEPTH as u32,

        target_axes: CoordinateAxes::right_handed_y_up(),
        target_camera_axes: CoordinateAxes::right_handed_y_up(),
        target_light_axes: CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        use_blender_pbr_material: true,
        clean_skin_weights: true,
        ..LoadOpts::default()
    }
}

fn load(file: &[u8], memory_limit: usize) -> Result<ufbx::SceneRoot, ReadFault> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let scene = ufbx::load_memory(file, options(memory_limit)).map_err(|error| {
        fault(&format!("the data before byte {}", failing_byte(file, memory_limit)), &error)
    })?;
    // Told to fail on a bad index, ufbx does not say where; its warning does.
    if let Some(warning) = scene.metadata.warnings.iter().find(|w| w.type_ == ufbx::WarningType::IndexClamped)
    {
        let name = scene.elements.get(warning.element_id as usize).map_or("", |element| &element.name);
        return Err(ReadFault::malformed(format_args!("mesh `{name}`"), "has an index out of range"));
    }
    // Text that ends between two sections, or whose lines ufbx cannot tell apart, loads as nothing.
    let lost_meshes = !scene.meshes.is_empty() && scene.nodes.iter().all(|node| node.mesh.is_none());
    if lost_meshes || scene.root_node.children.is_empty() {
        return Err(ReadFault::malformed("the file", "places nothing in its scene, and may be cut short"));
    }
    Ok(scene)
}

/// ufbx's errors carry no place, but its reports of progress tell how far it came, give or take a few bytes.
fn failing_byte(file: &[u8], memory_limit: usize) -> u64 {
    let mut reached = 0;
    let mut note = |progress: &ufbx::Progress| {
        reached = progress.bytes_read;
        ufbx::ProgressResult::Continue
    };
    let progress_cb = ufbx::ProgressCb::Mut(&mut note);
    drop(ufbx::load_memory(
        file,
        LoadOpts { progress_cb, progress_interval_hint: 64, ..options(memory_limit) },
    ));
    reached.min(file.len() as u64)
}

pub(super) fn fault(place: &str, error: &ufbx::Error) -> ReadFault {
    let cause = match error.type_ {
        ErrorType::TruncatedFile | ErrorType::EmptyFile => "is cut short".into(),
        ErrorType::MemoryLimit => "promises far more data than a file of its size can hold".into(),
        ErrorType::NodeDepthLimit => format!("has nodes nested deeper than the limit of {MAX_DEPTH}"),
        ErrorType::Unknown => "is cut short, has an index out of range, or is otherwise damaged".into(),
        _ => format!("is not valid FBX ({})", format!("{} {}", error.description, error.info()).trim()),
    };
    ReadFault::malformed(place, cause)
}

fn read_node(source: &ufbx::Node) -> Node {
    let ufbx::Transform { translation, rotation, scale } = source.local_transform;
    let mut node = Node {
        name: source.element.name.to_string(),
        children: source.children.iter().map(|child| index(&child.element)).collect(),
        ..Node::default()
    };
    let rotation = DQuat::from_xyzw(rotation.x, rotation.y, rotation.z, rotation.w).normalize();
    node.set_trs(Trs { translation: point(translation), rotation, scale: point(scale) });
    node
}

fn read_camera(camera: &ufbx::Camera) -> Camera {
    Camera {
        name: camera.element.name.to_string(),
        projection: match camera.projection_mode {
            ufbx::ProjectionMode::Perspective => Projection::Perspective {
                fov: camera.field_of_view_deg.y.to_radians() as f32,
                aspect: Some(camera.aspect_ratio as f32),
            },
            ufbx::ProjectionMode::Orthographic => Projection::Orthographic {
                half_width: camera.orthographic_size.x as f32 / 2.0,
                half_height: camera.orthographic_size.y as f32 / 2.0,
            },
        },
        near: (camera.near_plane * camera.element.scene.metadata.root_scale) as f32,
        far: Some((camera.far_plane * camera.element.scene.metadata.root_scale) as f32),
    }
}

fn read_light(light: &ufbx::Light) -> Light {
    // FBX gives a cone's whole angle.
    let half = |degrees: f64| degrees.to_radians() as f32 / 2.0;
    Light {
        name: light.element.name.to_string(),
        kind: match light.type_ {
            ufbx::LightType::Directional => LightKind::Directional,
            ufbx::LightType::Spot => {
                LightKind::Spot { inner: half(light.inner_angle), outer: half(light.outer_angle) }
            }
            _ => LightKind::Point,
        },
        colour: vector(light.color),
        intensity: light.intensity as f32,
        range: None,
    }
}
