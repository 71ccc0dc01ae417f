//! Scenes in the domain's words, with no heap behind them.

mod callbacks;
mod checker;
mod crowds;
mod doubts;
mod forgotten;
mod long_work;
mod properties;
mod runnable;
mod scene;
mod standstill;
mod transactions;
mod verdicts;
