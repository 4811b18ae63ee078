use glam::{Vec2, Vec3, Vec4};
use meshkiln_scene::{Influences, MAX_TRIANGLES, Mesh, MorphTarget, Primitive, Topology};
use rayon::prelude::*;
use serde_json::Value;

use super::accessor::Elements;
use super::buffers::Data;
use super::draco::DracoMesh;
use super::read::extras_text;
use super::schema::{self, Attributes, Document, mode};
use crate::ReadFault;
use crate::polygon::strip;
use crate::room::check_room;
use crate::strays::renumber;
use crate::values::unit;

pub fn read_meshes(data: &Data) -> Result<Vec<Mesh>, ReadFault> {
    check_limit(data.document)?;
    check_room(needed_bytes(data))?;
    // Collected before the first error is picked, so that threads do not decide which one it is.
    let meshes: Vec<_> =
        (0..data.document.meshes.len()).into_par_iter().with_max_len(1).map(|i| read_mesh(data, i)).collect();
    meshes.into_iter().collect()
}

/// Primitives may share accessors, so the file's size does not bound their triangles.
fn check_limit(document: &Document) -> Result<(), ReadFault> {
    let triangles = |primitive: &schema::Primitive| {
        let accessor = primitive.indices.or(primitive.attributes.get("POSITION").copied())?;
        Some(document.accessors.get(accessor)?.count as u64 / 3)
    };
    let counts = document.meshes.iter().flat_map(|mesh| &mesh.primitives).filter_map(triangles);
    // A count that is too much by itself is a fault of its accessor, which says so more exactly.
    match counts.filter(|&count| count <= MAX_TRIANGLES).sum() {
        ..=MAX_TRIANGLES => Ok(()),
        count => Err(meshkiln_scene::Error::TooManyTriangles { count }.into()),
    }
}

/// About what the meshes will take.
fn needed_bytes(data: &Data) -> usize {
    // A count that the data cannot back is a fault of its accessor.
    let most = data.byte_count();
    let count = |accessor: usize| {
        data.document.accessors.get(accessor).map(|it| it.count).filter(|&count| count <= most).unwrap_or(0)
    };
    let bytes = |primitive: &schema::Primitive| {
        let vertices = primitive.attributes.get("POSITION").copied().map_or(0, count);
        let indices = primitive.indices.map_or(vertices, count);
        let attributes =
            primitive.attributes.len() + primitive.targets.iter().map(Attributes::len).sum::<usize>();
        size_of::<u32>() * indices + size_of::<Vec3>() * vertices.min(indices) * attributes
    };
    data.document.meshes.iter().flat_map(|mesh| &mesh.primitives).map(bytes).sum()
}

fn read_mesh(data: &Data, index: usize) -> Result<Mesh, ReadFault> {
    let mesh = &data.document.meshes[index];
    let primitives: Vec<_> = (mesh.primitives.par_iter().enumerate().with_max_len(1))
        .map(|(number, primitive)| {
            read_primitive(data, primitive, &format!("mesh {index}, primitive {number}"))
        })
        .collect();
    let mut extras = mesh.extras.clone();
    let names =
        extras.as_mut().and_then(Value::as_object_mut).and_then(|extras| extras.remove("targetNames"));
    Ok(Mesh {
        name: mesh.name.clone(),
        primitives: primitives.into_iter().collect::<Result<_, _>>()?,
        morph_weights: mesh.weights.clone(),
        morph_names: names.and_then(|names| serde_json::from_value(names).ok()).unwrap_or_default(),
        extras: extras_text(&extras),
    })
}

fn read_primitive(data: &Data, source: &schema::Primitive, place: &str) -> Result<Primitive, ReadFault> {
    let draco = source.extensions.draco.as_ref().map(|layout| DracoMesh::decode(layout, data)).transpose()?;
    let mut vertices = Vertices { data, draco, count: 0, chosen: None };
    // The specification has a primitive without positions skipped.
    let Some(positions) = vertices.elements(&source.attributes, "POSITION")? else {
        return Ok(Primitive::default());
    };
    vertices.count = positions.count;

    let mode = source.mode.unwrap_or(mode::TRIANGLES);
    let (topology, mut indices) = match (&vertices.draco, source.indices) {
        (Some(draco), _) if mode >= mode::TRIANGLES => Some((Topology::Triangles, draco.indices())),
        (None, Some(accessor)) => unroll(mode, data.elements(accessor, 0)?.indices()?),
        _ => unroll(mode, (0..vertices.count as u32).collect()),
    }
    .ok_or_else(|| ReadFault::malformed(place, format_args!("has the unknown mode {mode}")))?;
    // Some exporters give each of many primitives the vertices of the whole model.
    if indices.len() < vertices.count && indices.iter().all(|&index| (index as usize) < vertices.count) {
        vertices.chosen = Some(renumber(&mut indices));
    }

    let own = &source.attributes;
    let sets = |prefix: &'static str| {
        (0..).map(move |set| format!("{prefix}_{set}")).take_while(|name| own.contains_key(name))
    };
    let mut primitive = Primitive {
        topology,
        indices,
        positions: positions.read(vertices.chosen.as_deref(), Vec3::from_array)?,
        normals: vertices.read(own, "NORMAL", |normal| unit(Vec3::from_array(normal)))?,
        uv_sets: sets("TEXCOORD")
            .map(|name| vertices.read(own, &name, Vec2::from_array))
            .collect::<Result<_, _>>()?,
        colours: vertices.colours(own)?,
        material: source.material,
        morph_targets: source
            .targets
            .iter()
            .map(|target| vertices.target(target))
            .collect::<Result<_, _>>()?,
        ..Primitive::default()
    };
    // Without normals, the specification has tangents ignored.
    if !primitive.normals.is_empty() {
        let tangent = |[x, y, z, w]: [f32; 4]| unit(Vec3::new(x, y, z)).extend(1f32.copysign(w));
        primitive.tangents = vertices.read(own, "TANGENT", tangent)?;
    }
    for (joints, weights) in sets("JOINTS").zip(sets("WEIGHTS")) {
        let joints = vertices.read(own, &joints, |joints: [f32; 4]| joints.map(|joint| joint as u16))?;
        let pairs = joints.into_iter().zip(vertices.read(own, &weights, |weights| weights)?);
        primitive
            .influence_sets
            .push(pairs.map(|(joints, weights)| Influences { joints, weights }).collect());
    }
    Ok(primitive)
}

/// Where a primitive's attributes come from.
struct Vertices<'a> {
    data: &'a Data<'a>,
    draco: Option<DracoMesh<'a>>,
    count: usize,
    /// The vertices to read, if not all.
    chosen: Option<Vec<u32>>,
}

impl<'a> Vertices<'a> {
    fn elements(&self, attributes: &Attributes, name: &str) -> Result<Option<Elements<'a>>, ReadFault> {
        let Some(&accessor) = attributes.get(name) else { return Ok(None) };
        match self.draco.as_ref().map(|draco| draco.elements(name, accessor, self.data)).transpose()? {
            Some(Some(decoded)) => Ok(Some(decoded)),
            _ => self.data.elements(accessor, self.count).map(Some),
        }
    }

    fn read<const N: usize, T: Send>(
        &self,
        attributes: &Attributes,
        name: &str,
        make: impl Fn([f32; N]) -> T + Sync,
    ) -> Result<Vec<T>, ReadFault> {
        self.elements(attributes, name)?.map_or(Ok(Vec::new()), |elements| self.convert(elements, make))
    }

    fn convert<const N: usize, T: Send>(
        &self,
        elements: Elements,
        make: impl Fn([f32; N]) -> T + Sync,
    ) -> Result<Vec<T>, ReadFault> {
        elements.counting(self.count)?.read(self.chosen.as_deref(), make)
    }

    fn colours(&self, attributes: &Attributes) -> Result<Vec<Vec4>, ReadFault> {
        let Some(elements) = self.elements(attributes, "COLOR_0")? else { return Ok(Vec::new()) };
        // Integer colours can only be meant as normalised, though some exporters forget to say so.
        let elements = Elements { normalized: true, ..elements };
        match elements.width {
            3 => self.convert(elements, |rgb| Vec3::from_array(rgb).extend(1.0)),
            _ => self.convert(elements, Vec4::from_array),
        }
    }

    /// Morph targets are never in the Draco stream.
    fn target(&self, attributes: &Attributes) -> Result<MorphTarget, ReadFault> {
        let offsets = |name: &str| match attributes.get(name) {
            Some(&accessor) => self.convert(self.data.elements(accessor, self.count)?, Vec3::from_array),
            None => Ok(Vec::new()),
        };
        Ok(MorphTarget {
            positions: offsets("POSITION")?,
            normals: offsets("NORMAL")?,
            tangents: offsets("TANGENT")?,
        })
    }
}

/// Strips, fans and loops as plain lists. Indices that are left over are ignored, as a GPU would.
fn unroll(mode: u32, mut indices: Vec<u32>) -> Option<(Topology, Vec<u32>)> {
    let (topology, mut list) = match mode {
        mode::POINTS => (Topology::Points, indices),
        mode::LINES => (Topology::Lines, indices),
        mode::LINE_LOOP | mode::LINE_STRIP => {
            indices.extend(indices.first().copied().filter(|_| mode == mode::LINE_LOOP));
            (Topology::Lines, indices.windows(2).flatten().copied().collect())
        }
        mode::TRIANGLES => (Topology::Triangles, indices),
        mode::TRIANGLE_STRIP => (Topology::Triangles, strip(&indices).flatten().collect()),
        mode::TRIANGLE_FAN => {
            let rim = indices.windows(2).skip(1);
            (Topology::Triangles, rim.flat_map(|edge| [edge[0], edge[1], indices[0]]).collect())
        }
        _ => return None,
    };
    list.truncate(list.len() - list.len() % topology.corners());
    Some((topology, list))
}
