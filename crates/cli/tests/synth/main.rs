//! `synth` as a user runs it. Results are judged from their files, by code that shares nothing with the solver.

mod corpus;
mod jobs;
mod judge;
mod models;
mod pictures;
mod support;
mod tilesets;
