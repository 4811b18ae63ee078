//! Puts a document together. Absent properties are built as nulls and empty lists, and pruned at the end.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;

use meshkiln_scene::{Mesh, Primitive, Scene};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::write_buffer::{Buffer, MESHOPT};
use super::write_material::Materials;
use super::write_mesh::Streams;
use super::{container, write_nodes};
use crate::images::{Encoding, ImageFile, encode_images};
use crate::output::Output;
use crate::{Format, ImageFormat, WriteFault, WriteOptions};

pub(crate) fn write(
    scene: &Scene,
    format: Format,
    options: &WriteOptions,
    output: &mut Output,
) -> Result<(), WriteFault> {
    let images = encode_images(scene, Encoding { wanted: options.textures, for_gltf: true })?;
    let prepared = prepared_meshes(scene, options.compress);
    let mut buffer = Buffer::new(options.compress);
    let meshes = write_meshes(scene, &prepared, options, &mut buffer);
    let mut document = document(scene, meshes, &images, &mut buffer)?;

    let mut entries = Vec::new();
    for (index, (image, file)) in scene.images.iter().zip(&images).enumerate() {
        let subtype = if file.format == ImageFormat::Jpeg { "jpeg" } else { file.format.extension() };
        let mut entry = json!({ "name": name(&image.name), "mimeType": format!("image/{subtype}") });
        match format {
            Format::Glb => entry["bufferView"] = buffer.view(Cow::Borrowed(&file.bytes)).into(),
            _ => entry["uri"] = uri(&file.write_beside(output, index)?),
        }
        entries.push(entry);
    }
    document["images"] = entries.into();
    document["accessors"] = std::mem::take(&mut buffer.accessors).into();
    document["bufferViews"] = std::mem::take(&mut buffer.views).into();
    if buffer.length > 0 {
        let file =
            (format == Format::Gltf).then(|| output.beside(".bin", |out| buffer.write(out))).transpose()?;
        let stored = json!({ "byteLength": buffer.length, "uri": file.as_deref().map(uri) });
        let unpacked =
            json!({ "byteLength": buffer.unpacked_length, "extensions": { MESHOPT: { "fallback": true } } });
        document["buffers"] =
            if buffer.unpacked_length > 0 { json!([stored, unpacked]) } else { json!([stored]) };
    }
    prune(&mut document);

    if format == Format::Gltf {
        return output.stage_target(|out| writeln!(out, "{document:#}"));
    }
    let json = document.to_string();
    let size = container::size(json.len(), buffer.length).ok_or_else(|| WriteFault::Unsuitable {
        cause: "the model is larger than the 4 GiB that a GLB file can hold".into(),
        remedy: "write a .gltf file, or use --compress",
    })?;
    output.stage_target(|out| {
        container::write_start(out, size, json.as_bytes(), buffer.length)?;
        buffer.write(out)
    })
}

/// The meshes, with any tangents that glTF demands, and in the order that compresses best.
fn prepared_meshes(scene: &Scene, compress: bool) -> Cow<'_, [Mesh]> {
    // A reader only works tangents out by itself for the main normal map.
    let lacks_tangents = |primitive: &Primitive| {
        let material = primitive.material.map(|material| &scene.materials[material]);
        (primitive.tangents.is_empty() || primitive.normals.is_empty())
            && primitive.triangle_count() > 0
            && material.is_some_and(|m| m.normal_texture.is_none() && m.tangent_uv_set().is_some())
    };
    let mut meshes = Cow::Borrowed(&scene.meshes[..]);
    if compress || meshes.iter().flat_map(|mesh| &mesh.primitives).any(lacks_tangents) {
        meshes.to_mut().par_iter_mut().flat_map(|mesh| &mut mesh.primitives).for_each(|primitive| {
            if lacks_tangents(primitive) {
                if primitive.normals.is_empty() {
                    *primitive = primitive.shaded_flat();
                }
                *primitive = scene.with_needed_tangents(primitive).into_owned();
            }
            if compress {
                primitive.weld();
                primitive.optimize_order();
            }
        });
    }
    meshes
}

/// The JSON of each mesh that draws something.
fn write_meshes<'a>(
    scene: &Scene,
    meshes: &'a [Mesh],
    options: &WriteOptions,
    buffer: &mut Buffer<'a>,
) -> Vec<Option<Value>> {
    let streams: Vec<Vec<Streams>> =
        meshes.par_iter().map(|mesh| Streams::of_mesh(scene, mesh, options)).collect();
    let store = |(mesh, streams): (&Mesh, Vec<Streams<'a>>)| {
        let primitives: Vec<Value> = streams.into_iter().map(|streams| streams.store(buffer)).collect();
        (!primitives.is_empty()).then(|| mesh_json(mesh, primitives))
    };
    meshes.iter().zip(streams).map(store).collect()
}

/// All but the images and the description of the binary data.
fn document(
    scene: &Scene,
    meshes: Vec<Option<Value>>,
    images: &[ImageFile],
    buffer: &mut Buffer,
) -> Result<Value, WriteFault> {
    // glTF has no empty meshes, so the rest are numbered anew.
    let mut numbers = 0..;
    let mesh_numbers: Vec<_> = meshes.iter().map(|mesh| mesh.as_ref().and_then(|_| numbers.next())).collect();
    let mut document = write_nodes::document(scene, &mesh_numbers, buffer)?;

    let mut materials = Materials::default();
    scene.materials.iter().for_each(|material| materials.add(material));
    let mut required = BTreeSet::new();
    let textures = materials.textures(images, &mut required);
    if scene.nodes.iter().any(|node| !node.instances.is_empty()) {
        required.insert("EXT_mesh_gpu_instancing");
    }
    if buffer.unpacked_length > 0 {
        required.extend([MESHOPT, "KHR_mesh_quantization"]);
    }
    let mut used = &required | &materials.extensions;
    used.extend(scene.nodes.iter().any(|node| !node.lods.is_empty()).then_some("MSFT_lod"));
    used.extend((!scene.lights.is_empty()).then_some("KHR_lights_punctual"));

    document["asset"] = json!({
        "version": "2.0",
        "generator": concat!("meshkiln ", env!("CARGO_PKG_VERSION")),
        "copyright": scene.copyright,
        "extras": extras(&scene.extras),
    });
    document["extensionsUsed"] = json!(used);
    document["extensionsRequired"] = json!(required);
    document["meshes"] = meshes.into_iter().flatten().collect();
    document["textures"] = textures.into();
    document["samplers"] = materials.samplers().into();
    document["materials"] = materials.materials.into();
    Ok(document)
}

fn mesh_json(mesh: &Mesh, primitives: Vec<Value>) -> Value {
    let mut extras = extras(&mesh.extras);
    if !mesh.morph_names.is_empty() && (extras.is_null() || extras.is_object()) {
        extras["targetNames"] = json!(mesh.morph_names);
    }
    let weights = morph_weights(mesh, &mesh.morph_weights);
    json!({ "name": name(&mesh.name), "primitives": primitives, "weights": weights, "extras": extras })
}

/// Either no weights, or one for each of the mesh's targets.
pub(super) fn morph_weights(mesh: &Mesh, given: &[f32]) -> Value {
    let mut weights = given.to_vec();
    weights.resize(if given.is_empty() { 0 } else { mesh.morph_target_count() }, 0.0);
    numbers(&weights)
}

pub(super) fn name(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.is_empty())
}

pub(super) fn extras(text: &Option<String>) -> Value {
    text.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// The number in its shortest spelling: 0.8, not the 0.800000011920929 that widening it would give.
pub(super) fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().ok().into()
}

pub(super) fn numbers(values: &[f32]) -> Value {
    values.iter().copied().map(number).collect()
}

fn uri(file_name: &str) -> Value {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');
    utf8_percent_encode(file_name, RESERVED).to_string().into()
}

/// Removes the properties that are null or empty lists, except within the author's extras.
fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(map) => map.retain(|key, value| {
            if key != "extras" {
                prune(value);
            }
            !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
        }),
        _ => {}
    }
}
