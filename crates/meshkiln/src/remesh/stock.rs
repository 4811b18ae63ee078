//! The source of the main job, sorted into what is remeshed, what is painted in, and what stays a sheet.

use std::sync::Arc;

use meshkiln_geometry::TriangleMesh;
use meshkiln_scene::Scene;
use meshkiln_trace::{PackedModel, Role, Tracer, outline_parts, roles};

use super::loaded::Loaded;
use super::rig::Rig;
use super::sheets::{Sheet, sheets};
use crate::normals::mesh_of;
use crate::source::Source;
use crate::{Error, Paint, RemeshOptions};

pub struct Stock<'a> {
    pub rig: Rig<'a>,
    /// The tree of the triangles that the closed surface stands for. It numbers them as the flat mesh does.
    pub tracer: Arc<Tracer>,
    pub roles: Vec<Role>,
    keeps_sheets: bool,
    /// The triangles to remesh, unless they are the flat mesh, and which of that each is or lies beside.
    solid: Option<TriangleMesh>,
    pub originals: Vec<usize>,
    /// Whether `solid` has triangles that `tracer` does not.
    pub is_reshaped: bool,
    pub holes_closed: usize,
    pub sheets: Vec<Sheet>,
    pub veils: Option<Tracer>,
    /// For each part of the flat mesh, whether it must survive.
    pub is_kept: Vec<bool>,
}

/// For each part, whether `names` has its node, an ancestor of that, its mesh or its material.
fn kept_parts(scene: &Scene, source: &Source, names: &[String]) -> Result<Vec<bool>, Error> {
    let (parents, mut is_kept) = (scene.parents()?, vec![false; source.flat.parts.len()]);
    for name in names {
        let is_named = |part: &meshkiln_scene::Part| {
            let nodes = std::iter::successors(Some(part.node), |&node| parents[node])
                .map(|node| &scene.nodes[node].name);
            let mesh = scene.nodes[part.node].mesh.map(|mesh| &scene.meshes[mesh].name);
            let mut own =
                nodes.chain(mesh).chain(part.material.map(|material| &scene.materials[material].name));
            own.any(|own| own.trim().to_lowercase() == name.trim().to_lowercase())
        };
        let named: Vec<bool> = source.flat.parts.iter().map(is_named).collect();
        if !named.contains(&true) {
            return Err(Error::option(
                "keep",
                format!("`{name}` is not the name of a drawn node, mesh or material"),
            ));
        }
        is_kept.iter_mut().zip(named).for_each(|(is_kept, is_named)| *is_kept |= is_named);
    }
    Ok(is_kept)
}

fn is_unpainted(role: Role, keeps_sheets: bool) -> bool {
    role == Role::Unseen || (keeps_sheets && role == Role::Sheet)
}

impl<'a> Stock<'a> {
    pub fn new(loaded: &Loaded<'a>, options: &RemeshOptions) -> Result<Self, Error> {
        let Loaded { bodies, source, tracer: whole, .. } = loaded;
        let (flat, is_kept) = (&source.flat, kept_parts(&bodies.scene, source, &options.keep)?);
        let rig = Rig { bodies: bodies.clone(), flat: flat.clone(), scale: source.scale.factor };
        let model = loaded.model.as_deref().filter(|_| source.has_see_through());
        let mut roles = match model {
            Some(model) => roles(flat, &source.materials, model),
            None => {
                let role = |is_outline: bool| if is_outline { Role::Unseen } else { Role::Solid };
                let parts = flat.parts.iter().zip(outline_parts(flat, &flat.parts, &source.materials, whole));
                parts.flat_map(|(part, is_outline)| vec![role(is_outline); part.triangles.len()]).collect()
            }
        };
        for part in flat.parts.iter().zip(&is_kept).filter_map(|(part, is_kept)| is_kept.then_some(part)) {
            roles[part.triangles.clone()]
                .iter_mut()
                .filter(|role| **role == Role::Unseen)
                .for_each(|role| *role = Role::Solid);
        }
        let keeps_sheets = !options.watertight && options.paint.mode == Paint::Texture;
        if roles.iter().all(|&role| role == Role::Unseen) {
            roles.fill(Role::Solid);
        }
        let is_solid = |triangle: usize| roles[triangle] == Role::Solid;
        let caps = if options.open || options.shell {
            Vec::new()
        } else {
            meshkiln_remesh::caps(&flat.mesh, whole, is_solid)
        };

        let with =
            |role: Role| (0..roles.len()).filter(|&triangle| roles[triangle] == role).collect::<Vec<_>>();
        let (mut originals, free) = (with(Role::Solid), with(Role::Sheet));
        let is_all_solid = originals.len() == roles.len();
        let mut solid = (!is_all_solid).then(|| flat.mesh.subset(is_solid));
        let mut added = caps;
        let holes_closed = added.len();
        if let Some(model) = model.filter(|_| !keeps_sheets) {
            added.extend(model.visible_pieces(|triangle| roles[triangle] == Role::Sheet));
            if originals.is_empty() && added.is_empty() {
                // All of it is faint, and is then all there is to go by.
                added.push((flat.mesh.clone(), 0));
            }
        }
        for (mesh, original) in &added {
            let solid = solid.get_or_insert_with(|| flat.mesh.clone());
            solid.append(mesh);
            originals.resize(solid.triangles.len(), *original);
        }
        let sheets = if keeps_sheets { sheets(&rig, &free) } else { Vec::new() };
        let mut veils = TriangleMesh::default();
        sheets.iter().for_each(|sheet| veils.append(&mesh_of(&sheet.primitive)));

        let is_left_out =
            |triangle: usize| is_unpainted(roles[triangle], keeps_sheets) || roles[triangle] == Role::Decal;
        let tracer = if is_all_solid { whole.clone() } else { Arc::new(whole.without(is_left_out)) };
        let veils = (!sheets.is_empty()).then(|| Tracer::new(&veils));
        Ok(Self {
            rig,
            tracer,
            roles,
            keeps_sheets,
            solid,
            originals,
            is_reshaped: !added.is_empty(),
            holes_closed,
            sheets,
            veils,
            is_kept,
        })
    }

    pub fn solid(&self) -> &TriangleMesh {
        self.solid.as_ref().unwrap_or(&self.rig.flat.mesh)
    }

    /// The part of the `whole` source that is painted from.
    pub fn painted(&self, mut whole: Arc<PackedModel>) -> Arc<PackedModel> {
        if self.roles.iter().any(|&role| role != Role::Solid) {
            Arc::make_mut(&mut whole)
                .remove(|triangle| is_unpainted(self.roles[triangle], self.keeps_sheets));
        }
        whole
    }

    /// The share of the source's surface, decals and sheets apart, that is further than `distance` from `result`.
    pub fn share_removed(&self, result: &TriangleMesh, distance: f32) -> f32 {
        let (mesh, tracer) = (&self.rig.flat.mesh, Tracer::new(result));
        let counted = (0..self.roles.len())
            .filter(|&triangle| matches!(self.roles[triangle], Role::Solid | Role::Unseen));
        let points = mesh.spread(counted, 2000);
        let is_gone = |&&(triangle, weights): &&(usize, _)| {
            self.roles[triangle] == Role::Unseen || tracer.distance(mesh.point(triangle, weights)) > distance
        };
        points.iter().filter(is_gone).count() as f32 / points.len().max(1) as f32
    }
}
