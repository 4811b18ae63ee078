//! The surface of voxels, as triangles with vertex colours.

use glam::{UVec3, Vec3};
use meshkiln_geometry::topology::number_distinct;
use meshkiln_voxel::{Face, Substance, Tree, linear};

use crate::{Material, Mesh, Primitive, Scene, Transmission};

/// A smooth surface is made of the finest level of detail that has about this many faces at most.
const MOST_FACES: u64 = 6_000_000;
const ROUNDS: usize = 8;
/// How far a corner may move along an axis, in voxels. Under a half, the two sides of a wall cannot meet.
const LEASH: f32 = 0.4;

/// How voxels become triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// Their uncovered faces, joined into rectangles where they look alike.
    Cubes,
    /// Those faces, with their corners relaxed until the steps are gone (Gibson 1998).
    Smooth,
}

fn material(substance: &Substance) -> Material {
    Material {
        roughness: substance.roughness,
        metallic: substance.metalness,
        emissive: if substance.emission > 0.0 { linear(substance.colour).into() } else { Vec3::ZERO },
        emissive_strength: if substance.emission > 0.0 { substance.emission } else { 1.0 },
        transmission: Transmission { strength: substance.transmission, texture: None },
        ior: substance.ior,
        ..Material::default()
    }
}

/// For each corner of each face in turn, its place and its normal once they are smoothed.
fn relaxed(faces: &[Face]) -> impl Fn(usize) -> (u32, Vec3, Vec3) + use<> {
    let (vertices, firsts) = number_distinct(faces.iter().flat_map(Face::corners));
    let home =
        Vec::from_iter(firsts.iter().map(|&at| faces[at as usize / 4].corners()[at as usize % 4].as_vec3()));
    let (mut places, quads) = (home.clone(), vertices.as_chunks::<4>().0);
    let gather = |places: &[Vec3], value: fn([Vec3; 4]) -> Vec3| {
        let mut sums = vec![glam::Vec4::ZERO; places.len()];
        for quad in quads {
            let value = value(quad.map(|vertex| places[vertex as usize])).extend(1.0);
            quad.iter().for_each(|&vertex| sums[vertex as usize] += value);
        }
        sums.into_iter().map(|sum| sum.truncate() / sum.w)
    };
    for _ in 0..ROUNDS {
        let means = gather(&places, |corners| corners.into_iter().sum::<Vec3>() / 4.0);
        places = means.zip(&home).map(|(mean, &home)| mean.clamp(home - LEASH, home + LEASH)).collect();
    }
    let normals = gather(&places, |[a, b, c, d]| (c - a).cross(d - b));
    let normals = Vec::from_iter(normals.map(|normal| normal.normalize_or(Vec3::Y)));
    move |corner| (vertices[corner], places[vertices[corner] as usize], normals[vertices[corner] as usize])
}

impl Scene {
    /// Adds the surface of `tree` as a mesh, relative to its grid's origin, with the materials that it needs.
    pub fn add_surface(&mut self, mut tree: Tree, surface: Surface) {
        let area = |face: &Face| u64::from(face.size[0]) * u64::from(face.size[1]);
        let faces = if surface == Surface::Cubes {
            tree.merged_faces()
        } else {
            let resolution = |tree: &Tree| tree.header().grid.size.max_element();
            let (full, is_large) =
                (resolution(&tree), |tree: &Tree| tree.cell_count(0) as u64 > MOST_FACES / 2);
            while is_large(&tree) || tree.faces().iter().map(area).sum::<u64>() > MOST_FACES {
                tree = tree.coarsened(1);
            }
            if resolution(&tree) < full {
                let used = resolution(&tree);
                self.source
                    .warnings
                    .push(format!("the voxels' surface was taken at {used} a side, not {full}"));
            }
            tree.faces().into_iter().flat_map(Face::units).collect()
        };

        // Vertices hold the colours, so materials differ only in finish and in what they emit.
        let (palette, pitch) = (&tree.header().palette, tree.header().grid.pitch as f32);
        let key = |it: &Substance| (it.finish().map(f32::to_bits), (it.emission > 0.0).then_some(it.colour));
        let (finishes, _) = number_distinct(palette.iter().map(key));
        let (parts, firsts) =
            number_distinct(faces.iter().map(|face| finishes[usize::from(face.voxel.material)]));
        let mut primitives = Vec::new();
        for first in firsts {
            primitives.push(Primitive { material: Some(self.materials.len()), ..Primitive::default() });
            self.materials.push(material(&palette[usize::from(faces[first as usize].voxel.material)]));
        }

        let smooth = (surface == Surface::Smooth).then(|| relaxed(&faces));
        let mut shared = rustc_hash::FxHashMap::default();
        for (index, (face, part)) in faces.iter().zip(parts).enumerate() {
            let (primitive, colour) = (&mut primitives[part as usize], linear(face.voxel.colour).extend(1.0));
            let mut add = |corner: usize, place: UVec3| {
                let next = primitive.positions.len() as u32;
                let (vertex, position, normal) =
                    match smooth.as_ref().map(|smooth| smooth(4 * index + corner)) {
                        Some((at, position, normal)) => {
                            (*shared.entry((at, face.voxel.material)).or_insert(next), position, normal)
                        }
                        None => (next, place.as_vec3(), face.outwards().as_vec3()),
                    };
                if vertex == next {
                    primitive.positions.push(position * pitch);
                    primitive.normals.push(normal);
                    primitive.colours.push(glam::Vec4::ZERO);
                }
                primitive.colours[vertex as usize] += colour;
                vertex
            };
            let [a, b, c, d] = std::array::from_fn(|corner| add(corner, face.corners()[corner]));
            primitive.indices.extend([a, b, c, a, c, d]);
        }
        primitives.iter_mut().flat_map(|it| &mut it.colours).for_each(|sum| *sum /= sum.w);
        self.meshes.push(Mesh { name: "voxels".to_owned(), primitives, ..Mesh::default() });
    }
}
