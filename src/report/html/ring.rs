//! Lays the wait-for graph out on a ring, in the order of its waits, so that a circular wait looks like one.
//! Threads that only queue sit beside what they wait for.

use std::f64::consts::TAU;

use maud::{Markup, html};

use crate::report::document::plain;
use crate::report::graph::{Edge, Graph, Node, Shape};

const HALF_WIDTH: f64 = 66.0;
const HALF_HEIGHT: f64 = 21.0;
/// From the middle of one node to that of the next, across and down.
const STEP: Point = (172.0, 84.0);
const CHARS_IN_NODE: usize = 19;

type Point = (f64, f64);

pub fn draw(graph: &Graph) -> Markup {
    if graph.nodes.is_empty() {
        return html! {};
    }
    let points = place(graph);
    let extent = |axis: fn(&Point) -> f64, margin: f64| {
        let (low, high) =
            points.iter().map(axis).fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
        (low - margin, high - low + 2.0 * margin)
    };
    let ((left, width), (top, height)) =
        (extent(|point| point.0, HALF_WIDTH + 8.0), extent(|point| point.1, HALF_HEIGHT + 16.0));
    html! {
        figure {
            h2 { "Who waits for whom" }
            svg.ring viewBox={ (left.round()) " " (top.round()) " " (width.round()) " " (height.round()) } style={ "max-width:" (width.round()) "px" } role="img" aria-label="wait-for graph" {
                marker #arrow viewBox="0 0 10 10" refX="9" refY="5" markerWidth="7" markerHeight="7" orient="auto" { path d="M0 0L10 5L0 10z" {} }
                @for edge in &graph.edges { (arrow(graph, edge, points[edge.from], points[edge.to])) }
                @for (node, &point) in graph.nodes.iter().zip(&points) { (node_at(node, point)) }
            }
            figcaption.aside {
                "Dashed: waits for. Solid: is held by, with the number held. Red: on a cycle."
                @if graph.left_out > 0 { " " (graph.left_out) " more resources have waiters." }
            }
        }
    }
}

fn place(graph: &Graph) -> Vec<Point> {
    let on_ring = |node: usize| !matches!(graph.nodes[node].shape, Shape::Queue(_));
    let mut order: Vec<usize> = Vec::new();
    for start in (0..graph.nodes.len()).filter(|&node| on_ring(node)) {
        let mut next = Some(start);
        while let Some(node) = next.filter(|node| !order.contains(node)) {
            order.push(node);
            let onward = graph.edges.iter().filter(|edge| edge.from == node && !order.contains(&edge.to));
            next = onward.max_by_key(|edge| edge.units).map(|edge| edge.to);
        }
    }
    let (angles, radius) = spread(order.len());
    let angle = |node: usize| angles[order.iter().position(|&placed| placed == node).unwrap_or(0)];
    let point = |(number, node): (usize, &Node)| {
        let queues_for = if let Shape::Queue(resource) = node.shape { Some(resource) } else { None };
        let (x, y) = angle(queues_for.unwrap_or(number)).sin_cos();
        // At the sides of a large ring there is room inside, and the picture stays narrow.
        let direction = if x.abs() > 0.8 && radius > 1.25 * STEP.0 { -1.0 } else { 1.0 };
        let distance = radius + queues_for.map_or(0.0, |_| direction / in_steps((x, y)));
        (x * distance, -y * distance)
    };
    graph.nodes.iter().enumerate().map(point).collect()
}

/// A distance, in units of the room that a node needs in that direction.
fn in_steps((dx, dy): Point) -> f64 {
    (dx.abs() / STEP.0).max(dy.abs() / STEP.1)
}

/// Angles for `count` nodes, and the radius at which they are a step apart. Nodes are wide, so those at
/// the top and the bottom need more of the circle.
fn spread(count: usize) -> (Vec<f64>, f64) {
    const SLICES: usize = 720;
    let slice = TAU / SLICES as f64;
    let mut length = 0.0;
    let lengths: Vec<f64> = (0..SLICES)
        .map(|at| {
            let (sin, cos) = (at as f64 * slice).sin_cos();
            length += in_steps((cos, sin)) * slice;
            length
        })
        .collect();
    let angle =
        |node: usize| lengths.partition_point(|&so_far| so_far < length * node as f64 / count as f64) as f64 * slice;
    ((0..count).map(angle).collect(), (count.max(4) as f64 / length).max(if count >= 8 { 1.5 * STEP.0 } else { 0.0 }))
}

fn node_at(node: &Node, (x, y): Point) -> Markup {
    let short = |text: &str| {
        plain(text)
            .chars()
            .enumerate()
            .take(CHARS_IN_NODE + 1)
            .map(|(at, c)| if at < CHARS_IN_NODE { c } else { '…' })
            .collect::<String>()
    };
    let is_resource = node.shape == Shape::Resource;
    html! {
        g.resource[is_resource].cycle[node.on_cycle] transform={ "translate(" (x.round()) " " (y.round()) ")" } {
            title { (plain(&node.title)) " " (plain(&node.detail)) }
            rect x=(-HALF_WIDTH) y=(-HALF_HEIGHT) width=(2.0 * HALF_WIDTH) height=(2.0 * HALF_HEIGHT) rx=(if is_resource { 3.0 } else { HALF_HEIGHT }) {}
            text y=(if node.detail.is_empty() { 5 } else { -3 }) { (short(&node.title)) }
            text.detail y="12" { (short(&node.detail)) }
        }
    }
}

/// Bent a little, so that the two arrows between a pool and its nested borrowers do not cover each other.
fn arrow(graph: &Graph, edge: &Edge, from: Point, to: Point) -> Markup {
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let both_ways = graph.edges.iter().any(|other| (other.from, other.to) == (edge.to, edge.from));
    let bend = if both_ways { 0.25 } else { 0.0 };
    let control = ((from.0 + to.0) / 2.0 + dy * bend, (from.1 + to.1) / 2.0 - dx * bend);
    let rim = |(x, y): Point| {
        let (dx, dy) = (control.0 - x, control.1 - y);
        let share = ((HALF_WIDTH + 2.0) / dx.abs()).min((HALF_HEIGHT + 2.0) / dy.abs()).min(1.0);
        (x + dx * share, y + dy * share)
    };
    let (start, end) = (rim(from), rim(to));
    let on_cycle = graph.nodes[edge.from].on_cycle && graph.nodes[edge.to].on_cycle;
    let path = format!("M{:.0} {:.0}Q{:.0} {:.0} {:.0} {:.0}", start.0, start.1, control.0, control.1, end.0, end.1);
    html! {
        path.edge.wait[edge.units.is_none()].cycle[on_cycle] d=(path) marker-end="url(#arrow)" {}
        @if let Some(units) = edge.units { text.units x=(((start.0 + control.0) / 2.0).round()) y=(((start.1 + control.1) / 2.0).round() + 4.0) { (units) } }
    }
}
