//! Scenes in the domain's words, with no heap behind them.

mod callbacks;
mod checker;
mod crowds;
mod doubts;
mod forgotten;
mod properties;
mod scene;
mod transactions;
mod verdicts;
