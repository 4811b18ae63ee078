//! Voxels as a mesh, for the formats that hold only meshes.

use glam::{IVec3, UVec3, Vec3};
use meshkiln_scene::{Material, Mesh, Node, Primitive, Scene};
use rustc_hash::FxHashSet;

use super::Voxels;
use crate::values::srgb_to_linear;

impl Voxels {
    /// The faces that no other voxel covers, with vertex colours and Y up. Each voxel is `side` wide.
    pub fn to_scene(&self, side: f32) -> Scene {
        let place = |position: [u32; 3]| UVec3::from(position).as_ivec3();
        let filled = FxHashSet::from_iter(self.voxels.iter().map(|&(position, _)| place(position)));
        let mut faces = Primitive { material: Some(0), ..Primitive::default() };
        for &(position, colour) in &self.voxels {
            let [r, g, b, _] =
                self.palette[colour as usize].map(|byte| srgb_to_linear(f32::from(byte) / 255.0));
            for (axis, sign) in [0, 1, 2].into_iter().flat_map(|axis| [(axis, -1), (axis, 1)]) {
                let [out, u, v] = [0, 1, 2].map(|step| IVec3::AXES[(axis + step) % 3]);
                if filled.contains(&(place(position) + out * sign)) {
                    continue;
                }
                let (start, around) =
                    if sign > 0 { (out, [u, u + v, v]) } else { (IVec3::ZERO, [v, u + v, u]) };
                let first = faces.positions.len() as u32;
                faces.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
                for corner in [IVec3::ZERO].into_iter().chain(around).map(|it| place(position) + start + it) {
                    faces.positions.push(IVec3::new(corner.x, corner.z, -corner.y).as_vec3() * side);
                    faces.colours.push(Vec3::new(r, g, b).extend(1.0));
                }
            }
        }
        Scene {
            nodes: vec![Node { mesh: Some(0), ..Node::default() }],
            roots: vec![0],
            meshes: vec![Mesh { primitives: vec![faces], ..Mesh::default() }],
            materials: vec![Material { metallic: 0.0, roughness: 0.9, ..Material::default() }],
            ..Scene::default()
        }
    }
}
