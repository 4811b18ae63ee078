//! Resamples placed trees into one.
//!
//! Each cube of the result is taken back into the trees, and asked what lies in the box around it there. For a voxel,
//! that box holds the three lines through its centre, so a wall stays closed however it is turned or shrunk (Laine
//! 2013). A tree that lies on the result's own grid is copied exactly.

use std::ops::Range;

use glam::{DAffine3, DMat3, DVec3, UVec3};

use crate::combine::join_palettes;
use crate::{Builder, Cell, Cube, Error, Grid, Header, Lattice, Normal, Streams, Tree, Voxel, slots};

/// Boxes shrink by this many voxels, so that one which only touches a voxel does not count it.
const SLACK: f64 = 1e-4;

struct Placed<'a> {
    tree: &'a Tree,
    /// From the world to its voxels.
    to_voxels: DAffine3,
    /// Where its materials are in the result.
    materials: Vec<u16>,
}

/// A box in the world before it was deformed: its middle, and where its half sides point.
#[derive(Clone, Copy)]
struct Source {
    centre: DVec3,
    half_sides: DMat3,
}

struct Merger<'a> {
    grid: Grid,
    lattice: Option<&'a Lattice>,
}

/// One tree on `grid` of `objects`, each moved by its transform and then by `lattice`. Earlier ones win where they
/// overlap.
pub fn merge(objects: &[(&Tree, DAffine3)], lattice: Option<&Lattice>, grid: Grid) -> Result<Tree, Error> {
    let (mut palette, mut streams, mut placed) = (Vec::new(), Streams::NONE, Vec::new());
    for &(tree, transform) in objects {
        streams = streams.zip(tree.header.streams, |a, b| a || b);
        let materials = join_palettes(&mut palette, &tree.header.palette)?;
        placed.push(Placed {
            tree,
            to_voxels: (transform * tree.header.grid.to_space()).inverse(),
            materials,
        });
    }
    streams.materials |= palette.len() > 1;
    let header =
        if palette.is_empty() { Header::new(grid, streams) } else { Header { grid, streams, palette } };
    let all = Vec::from_iter(&placed);
    Ok(Tree::build(header, |builder, root| Merger { grid, lattice }.describe(builder, root, &all)))
}

impl Merger<'_> {
    fn source(&self, cube: Cube) -> Source {
        let centre = self.grid.origin + cube.centre() * self.grid.pitch;
        let half = f64::from(cube.side()) * self.grid.pitch / 2.0;
        match self.lattice {
            None => Source { centre, half_sides: DMat3::IDENTITY * half },
            Some(lattice) if cube.level == 0 => {
                let (centre, inverse) = lattice.undeform(centre);
                Source { centre, half_sides: inverse * half }
            }
            Some(lattice) if 2.0 * half > lattice.spacing().min_element() => {
                let [least, most] = lattice.reach();
                let half_sides = DMat3::from_diagonal((most - least) / 2.0 + half);
                Source { centre: centre - least.midpoint(most), half_sides }
            }
            Some(lattice) => {
                // Within about one cell of the lattice, the corners and a margin hold the rest.
                let corners =
                    Grid { size: UVec3::MAX, ..self.grid }.corners(cube).map(|it| lattice.undeform(it).0);
                let [min, max] =
                    [DVec3::min, DVec3::max].map(|pick| corners.into_iter().fold(corners[0], pick));
                let half_sides = DMat3::from_diagonal((max - min) * 0.5 + (max - min).max_element() * 0.25);
                Source { centre: min.midpoint(max), half_sides }
            }
        }
    }

    fn describe(&self, builder: &mut Builder, cube: Cube, objects: &[&Placed]) -> bool {
        let (source, grid) = (self.source(cube), UVec3::ZERO..self.grid.size);
        if cube.level == 0 {
            let voxel = objects.iter().find_map(|object| object.sample(source));
            return voxel.is_some_and(|voxel| builder.fill(cube, voxel));
        }
        let near = Vec::from_iter(objects.iter().copied().filter(|object| object.touches(source)));
        let Some(first) = near.first() else { return false };
        match first.filling(source).filter(|_| cube.is_within(&grid)) {
            Some(voxel) => builder.fill(cube, voxel),
            None => builder.par_split(cube, cube.children_in(&grid), |builder, slot| {
                self.describe(builder, cube.child(slot), &near)
            }),
        }
    }
}

impl Placed<'_> {
    /// The lowest and highest corner of a box around `source`, in voxels. `norm` gives its reach along an axis from
    /// those of the three half sides.
    fn reach(&self, source: Source, norm: fn(DVec3) -> f64) -> [DVec3; 2] {
        let sides = self.to_voxels.matrix3 * source.half_sides;
        let half = DVec3::from([0, 1, 2].map(|axis| norm(sides.row(axis).abs()))) * (1.0 - SLACK);
        [-half, half].map(|offset| self.to_voxels.transform_point3(source.centre) + offset)
    }

    /// Any cell of at least `level` that reaches into a box.
    fn find(&self, [min, max]: [DVec3; 2], level: u32) -> Option<(Cube, Cell)> {
        fn search(
            tree: &Tree,
            cube: Cube,
            cell: Cell,
            range: &Range<UVec3>,
            level: u32,
        ) -> Option<(Cube, Cell)> {
            if cube.level <= level || tree.mask(cell) == 0 {
                return Some((cube, cell));
            }
            slots(tree.mask(cell) & cube.children_in(range))
                .find_map(|slot| search(tree, cube.child(slot), tree.below(cell, slot)?, range, level))
        }
        let grid = self.tree.header.grid;
        let range = min.as_uvec3()..(max + 1.0).as_uvec3().min(grid.size);
        range.start.cmplt(range.end).all().then_some(())?;
        search(self.tree, grid.root(), self.tree.root()?, &range, level)
    }

    fn touches(&self, source: Source) -> bool {
        self.find(self.reach(source, DVec3::element_sum), 0).is_some()
    }

    /// The attributes of the collapsed cell that holds all of `source`, if one does.
    fn filling(&self, source: Source) -> Option<Voxel> {
        let [min, max] = self.reach(source, DVec3::element_sum);
        let (cube, cell) = self.find([min, max], 0)?;
        let Range { start, end } = cube.range();
        (min.cmpge(start.as_dvec3()).all() && max.cmple(end.as_dvec3()).all())
            .then(|| self.voxel(cell, source))
    }

    fn sample(&self, source: Source) -> Option<Voxel> {
        let [min, max] = self.reach(source, DVec3::max_element);
        let (cube, cell) = self.find([min.midpoint(max); 2], 0).or_else(|| self.find([min, max], 0))?;
        // A voxel that covers many takes their filtered attributes.
        let level = (((max - min).min_element() * 1.01) as u32).max(1).ilog2() / 2;
        let filtered = self.find([cube.centre(); 2], level).filter(|_| level > 0);
        Some(self.voxel(filtered.map_or(cell, |found| found.1), source))
    }

    /// A cell's attributes, in the result.
    fn voxel(&self, cell: Cell, source: Source) -> Voxel {
        let voxel = self.tree.voxel(cell);
        let turned =
            (self.to_voxels.matrix3 * source.half_sides).transpose() * voxel.normal.vector().as_dvec3();
        let normal = Normal::new(turned.normalize_or_zero().as_vec3());
        Voxel { material: self.materials[usize::from(voxel.material)], normal, ..voxel }
    }
}
