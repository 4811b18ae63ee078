//! Reading and writing through the public functions, on files that the tests make.

mod corpus;
mod damage;
mod fbx;
mod gltf;
mod images;
mod obj;
mod paths;
mod ply;
mod round_trip;
mod samples;
mod stl;
mod support;
mod vox;
mod voxels;
mod xml;
