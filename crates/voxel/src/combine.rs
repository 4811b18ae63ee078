//! New trees from old: set operations, edits and changes of attributes.

use glam::{UVec3, Vec3A};

use crate::{Builder, Cell, Cube, Error, Header, Streams, Substance, Tree, Voxel, linear, srgb};

/// Adds to `palette` what it lacks of `more`, and returns where each entry of `more` now is.
pub(crate) fn join_palettes(palette: &mut Vec<Substance>, more: &[Substance]) -> Result<Vec<u16>, Error> {
    let place = |substance: &Substance| {
        let index = palette.iter().position(|known| known == substance).unwrap_or_else(|| {
            palette.push(*substance);
            palette.len() - 1
        });
        u16::try_from(index).map_err(|_| Error::Materials)
    };
    more.iter().map(place).collect()
}

struct Combination<'a> {
    trees: [&'a Tree; 2],
    /// Which slots are filled, given those that are in each tree.
    rule: fn(u64, u64) -> u64,
    /// Where the second tree's materials are in the result.
    materials: Vec<u16>,
}

impl Combination<'_> {
    fn describe(&self, builder: &mut Builder, cube: Cube, cells: [Option<Cell>; 2]) -> bool {
        let [a, b] = [0, 1].map(|side| cells[side].map_or(0, |cell| self.trees[side].occupied(cell)));
        let is_whole = |side: usize| cells[side].is_none_or(|cell| self.trees[side].mask(cell) == 0);
        let [surely_a, surely_b] =
            [(0, a), (1, b)].map(|(side, slots)| if is_whole(side) { slots } else { 0 });
        let outcomes =
            [(a, b), (surely_a, b), (a, surely_b), (surely_a, surely_b)].map(|(a, b)| (self.rule)(a, b));
        match cells {
            [Some(cell), _] if is_whole(0) && outcomes == [u64::MAX; 4] => {
                builder.fill(cube, self.trees[0].voxel(cell))
            }
            [None, Some(cell)] if is_whole(1) && outcomes == [u64::MAX; 4] => {
                let voxel = self.trees[1].voxel(cell);
                builder.fill(cube, Voxel { material: self.materials[usize::from(voxel.material)], ..voxel })
            }
            _ if outcomes == [0; 4] => false,
            _ => builder.par_split(
                cube,
                outcomes.into_iter().fold(0, |all, one| all | one),
                |builder, slot| {
                    let below = [0, 1].map(|side| self.trees[side].below(cells[side]?, slot));
                    self.describe(builder, cube.child(slot), below)
                },
            ),
        }
    }
}

impl Tree {
    /// The voxels of either tree. Where both have one, this tree's attributes win.
    pub fn union(&self, other: &Self) -> Result<Self, Error> {
        let mut header = self.header.clone();
        header.streams = header.streams.zip(other.header.streams, |a, b| a || b);
        let materials = join_palettes(&mut header.palette, &other.header.palette)?;
        header.streams.materials |= header.palette.len() > self.header.palette.len() || materials[0] != 0;
        self.combine(other, header, materials, |a, b| a | b)
    }

    /// The voxels of this tree that the other lacks.
    pub fn difference(&self, other: &Self) -> Result<Self, Error> {
        self.combine(other, self.header.clone(), Vec::new(), |a, b| a & !b)
    }

    /// The voxels of this tree that the other has too.
    pub fn intersection(&self, other: &Self) -> Result<Self, Error> {
        self.combine(other, self.header.clone(), Vec::new(), |a, b| a & b)
    }

    fn combine(
        &self,
        other: &Self,
        header: Header,
        materials: Vec<u16>,
        rule: fn(u64, u64) -> u64,
    ) -> Result<Self, Error> {
        if self.header.grid != other.header.grid {
            return Err(Error::Grids);
        }
        let combination = Combination { trees: [self, other], rule, materials };
        Ok(Self::build(header, |builder, root| {
            combination.describe(builder, root, [self.root(), other.root()])
        }))
    }

    /// Fills or empties one voxel. This rebuilds the arrays, so for many use [`Tree::from_voxels`] and a union.
    pub fn set(&mut self, position: UVec3, voxel: Option<Voxel>) {
        let one = Self::from_voxels(self.header.clone(), [(position, voxel.unwrap_or_default())]);
        let same = (0..self.header.palette.len()).map(|material| material as u16).collect();
        let changed = match voxel {
            Some(_) => one.combine(self, self.header.clone(), same, |a, b| a | b),
            None => self.difference(&one),
        };
        *self = changed.expect("both have this tree's grid");
    }

    /// The same voxels with these streams, and the attributes that `change` gives each voxel or collapsed cell.
    pub fn repainted(&self, streams: Streams, change: impl Fn(Cube, Voxel) -> Voxel + Sync) -> Self {
        self.rebuilt(streams, |builder, cube, cell| {
            (self.mask(cell) == 0).then(|| builder.fill(cube, change(cube, self.voxel(cell))))
        })
    }

    /// A tree that `describe` builds from this one's cells. Where it gives no answer, it is asked about the children.
    pub(crate) fn rebuilt(
        &self,
        streams: Streams,
        describe: impl Fn(&mut Builder, Cube, Cell) -> Option<bool> + Sync,
    ) -> Self {
        type Describe<'a> = dyn Fn(&mut Builder, Cube, Cell) -> Option<bool> + Sync + 'a;
        fn walk(
            tree: &Tree,
            builder: &mut Builder,
            cube: Cube,
            cell: Option<Cell>,
            describe: &Describe,
        ) -> bool {
            let Some(cell) = cell else { return false };
            describe(builder, cube, cell).unwrap_or_else(|| {
                builder.par_split(cube, tree.mask(cell), |builder, slot| {
                    walk(tree, builder, cube.child(slot), tree.below(cell, slot), describe)
                })
            })
        }
        let header = Header { streams, ..self.header.clone() };
        Self::build(header, |builder, root| walk(self, builder, root, self.root(), &describe))
    }

    /// Drops the materials that no cell has, and gives the others the mean colour of their cells.
    pub fn tidy_palette(&mut self) {
        let mut sums = vec![(glam::DVec3::ZERO, 0u64); self.header.palette.len()];
        for level in &self.levels {
            for (index, &material) in level.materials.iter().enumerate() {
                let (sum, count) = &mut sums[usize::from(material)];
                *sum += level.colours.get(index).map_or(Vec3A::ZERO, |&colour| linear(colour)).as_dvec3();
                *count += 1;
            }
        }
        let (mut palette, mut places) = (Vec::new(), Vec::new());
        for (substance, (sum, count)) in self.header.palette.iter().zip(sums) {
            places.push(palette.len() as u16);
            let mean = self.header.streams.colours.then(|| srgb((sum / count as f64).as_vec3a()));
            palette.extend(
                (count > 0).then_some(Substance { colour: mean.unwrap_or(substance.colour), ..*substance }),
            );
        }
        if !palette.is_empty() {
            self.header.palette = palette;
        }
        for material in self.levels.iter_mut().flat_map(|level| &mut level.materials) {
            *material = places[usize::from(*material)];
        }
    }
}
