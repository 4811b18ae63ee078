//! The source of the main job, sorted into what is remeshed, what is painted in, and what stays a sheet.

use std::borrow::Cow;
use std::sync::Arc;

use meshkiln_geometry::TriangleMesh;
use meshkiln_scene::Scene;
use meshkiln_trace::{PackedModel, Role, Tracer, outline_parts, roles};

use super::bodies::Bodies;
use super::rig::Rig;
use super::sheets::{Sheet, sheets};
use crate::normals::mesh_of;
use crate::source::Source;
use crate::{Error, Paint, RemeshOptions};

pub struct Stock<'a> {
    pub rig: Rig<'a>,
    /// The tree of the triangles that the closed surface stands for. It numbers them as the flat mesh does.
    pub tracer: Arc<Tracer>,
    /// What is painted from, if it had to be packed already.
    pub model: Option<PackedModel>,
    pub roles: Vec<Role>,
    /// The triangles to remesh, and which of the flat mesh each is or lies beside.
    pub solid: Cow<'a, TriangleMesh>,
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

impl<'a> Stock<'a> {
    pub fn new(bodies: &'a Bodies<'a>, source: &'a Source, options: &RemeshOptions) -> Result<Self, Error> {
        let (flat, is_kept) = (&source.flat, kept_parts(&bodies.scene, source, &options.keep)?);
        let rig = Rig { bodies, flat, scale: source.scale.factor };
        let mut model = source.has_see_through().then(|| source.prepare_owned()).transpose()?;
        let whole = model.as_ref().map_or_else(|| source.tracer(), |model| model.tracer().clone());
        let mut roles = match &model {
            Some(model) => roles(flat, &source.materials, model),
            None => {
                let role = |is_outline: bool| if is_outline { Role::Unseen } else { Role::Solid };
                let parts =
                    flat.parts.iter().zip(outline_parts(flat, &flat.parts, &source.materials, &whole));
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
            meshkiln_remesh::caps(&flat.mesh, &whole, is_solid)
        };

        let with =
            |role: Role| (0..roles.len()).filter(|&triangle| roles[triangle] == role).collect::<Vec<_>>();
        let (mut originals, free) = (with(Role::Solid), with(Role::Sheet));
        let is_all_solid = originals.len() == roles.len();
        let mut solid =
            if is_all_solid { Cow::Borrowed(&flat.mesh) } else { Cow::Owned(flat.mesh.subset(is_solid)) };
        let mut added = caps;
        let holes_closed = added.len();
        if let Some(model) = model.as_ref().filter(|_| !keeps_sheets) {
            added.extend(model.visible_pieces(|triangle| roles[triangle] == Role::Sheet));
            if originals.is_empty() && added.is_empty() {
                // All of it is faint, and is then all there is to go by.
                added.push((flat.mesh.clone(), 0));
            }
        }
        for (mesh, original) in &added {
            solid.to_mut().append(mesh);
            originals.resize(solid.triangles.len(), *original);
        }
        let sheets = if keeps_sheets { sheets(&rig, &free) } else { Vec::new() };
        let mut veils = TriangleMesh::default();
        sheets.iter().for_each(|sheet| veils.append(&mesh_of(&sheet.primitive)));

        let is_unpainted = |triangle: usize| {
            roles[triangle] == Role::Unseen || (keeps_sheets && roles[triangle] == Role::Sheet)
        };
        let tracer = if is_all_solid {
            whole
        } else {
            Arc::new(whole.without(|triangle| is_unpainted(triangle) || roles[triangle] == Role::Decal))
        };
        if let Some(model) = model.as_mut().filter(|_| !is_all_solid) {
            model.remove(is_unpainted);
        }
        let veils = (!sheets.is_empty()).then(|| Tracer::new(&veils));
        Ok(Self {
            rig,
            tracer,
            model,
            roles,
            solid,
            originals,
            is_reshaped: !added.is_empty(),
            holes_closed,
            sheets,
            veils,
            is_kept,
        })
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
