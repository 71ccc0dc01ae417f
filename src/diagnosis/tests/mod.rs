//! Scenes in the domain's words, with no heap behind them.

mod checker;
mod doubts;
mod properties;
mod scene;
mod verdicts;
