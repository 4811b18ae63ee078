//! Makes closed pieces face outwards.

use meshkiln_geometry::topology::{self, NONE};
use meshkiln_geometry::{Piece, TriangleMesh, pieces};

/// Turns over each closed piece that faces inwards, unless it is the wall of a cavity and those are kept. A thin
/// piece whose sides passed through each other altogether ends up so.
pub fn orient(mesh: &mut TriangleMesh, keeps_cavities: bool) {
    let (pieces, twins) = (pieces(mesh), topology::twins(&mesh.triangles, mesh.positions.len()));
    let is_closed = |piece: &Piece| {
        piece.triangles.iter().all(|&triangle| !twins[3 * triangle as usize..][..3].contains(&NONE))
    };
    for piece in &pieces {
        if piece.volume < 0.0 && is_closed(piece) && !(keeps_cavities && piece.is_cavity_in(&pieces)) {
            piece.triangles.iter().for_each(|&triangle| mesh.triangles[triangle as usize].swap(1, 2));
        }
    }
}
