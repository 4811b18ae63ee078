//! The faces between filled and empty voxels.

use glam::{IVec3, UVec3};
use rayon::prelude::*;

use crate::{Cube, Cursor, Tree, Voxel, slots};

/// A rectangle of faces that look alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    /// The axis that it is at right angles to.
    pub axis: u8,
    /// Whether it looks along that axis, and not against it.
    pub is_upper: bool,
    /// Its lowest corner.
    pub corner: UVec3,
    /// Its extents along the next axis and the one after.
    pub size: [u32; 2],
    /// What is behind it.
    pub voxel: Voxel,
}

impl Face {
    /// The unit direction that it looks in.
    pub fn outwards(&self) -> IVec3 {
        IVec3::AXES[usize::from(self.axis)] * if self.is_upper { 1 } else { -1 }
    }

    /// The axes of `size`.
    fn spans(&self) -> [usize; 2] {
        [1, 2].map(|step| (usize::from(self.axis) + step) % 3)
    }

    /// Its corners, counter-clockwise as seen from outside.
    pub fn corners(&self) -> [UVec3; 4] {
        let [u, v] = [0, 1].map(|side| UVec3::AXES[self.spans()[side]] * self.size[side]);
        let (first, second) = if self.is_upper { (u, v) } else { (v, u) };
        [UVec3::ZERO, first, u + v, second].map(|offset| self.corner + offset)
    }

    /// The faces of single voxels that it is made of.
    pub fn units(self) -> impl Iterator<Item = Self> {
        let [u, v] = self.spans().map(|axis| UVec3::AXES[axis]);
        let places = (0..self.size[1]).flat_map(move |b| (0..self.size[0]).map(move |a| u * a + v * b));
        places.map(move |offset| Self { corner: self.corner + offset, size: [1; 2], ..self })
    }
}

/// Joins the faces that continue each other along `side` of their size.
fn join(faces: &mut Vec<Face>, side: usize) {
    let line = |face: &Face| {
        let (plane, across) = (face.corner[face.axis.into()], face.corner[face.spans()[1 - side]]);
        (face.axis, face.is_upper, plane, across, face.size[1 - side])
    };
    let start = |face: &Face| face.corner[face.spans()[side]];
    faces.par_sort_unstable_by_key(|face| (line(face), start(face)));
    faces.dedup_by(|next, last| {
        let is_alike = (next.voxel.material, next.voxel.colour) == (last.voxel.material, last.voxel.colour);
        let continues = is_alike && line(next) == line(last) && start(next) == start(last) + last.size[side];
        last.size[side] += if continues { next.size[side] } else { 0 };
        continues
    });
}

impl Tree {
    /// Every face that no voxel covers, as squares.
    pub fn faces(&self) -> Vec<Face> {
        let (mut faces, mut cursor) = (Vec::new(), self.cursor());
        for (cube, cell) in self.cells_down_to(0) {
            for side in 0..6 {
                let (axis, is_upper, voxel) = (side / 2, side % 2 == 1, self.voxel(cell));
                let face = Face { axis, is_upper, corner: cube.corner, size: [0; 2], voxel };
                self.expose(&mut cursor, cube, face, &mut faces);
            }
        }
        faces
    }

    /// Adds the uncovered parts of the side of `cube` that `like` names.
    fn expose(&self, cursor: &mut Cursor, cube: Cube, like: Face, faces: &mut Vec<Face>) {
        let (axis, side) = (usize::from(like.axis), cube.side());
        match cursor.seek(cube.corner.as_ivec3() + like.outwards() * side as i32, cube.level) {
            None => {
                let corner = cube.corner + UVec3::AXES[axis] * side * u32::from(like.is_upper);
                faces.push(Face { corner, size: [side; 2], ..like });
            }
            Some(cover) if self.mask(cover) == 0 => {}
            Some(_) => {
                let outer =
                    slots(u64::MAX).filter(|slot| slot >> (2 * axis) & 3 == 3 * u32::from(like.is_upper));
                outer.for_each(|slot| self.expose(cursor, cube.child(slot), like, faces));
            }
        }
    }

    /// [`Tree::faces`], with those of one material and colour joined into rectangles.
    pub fn merged_faces(&self) -> Vec<Face> {
        let mut faces = self.faces();
        // Squares of several sizes line up only after the small ones are joined.
        [0, 1, 0, 1].into_iter().for_each(|side| join(&mut faces, side));
        faces
    }
}
