//! Scenes in the domain's words, with no heap behind them.

mod checker;
mod doubts;
mod forgotten;
mod properties;
mod scene;
mod verdicts;
