//! Draws the wait-for graph as a column, in the order of its waits. Threads that only queue sit to
//! the right of what they wait for. An arrow that skips a node runs in a lane of its own on the
//! left, so none passes behind a node.

use maud::{Html, html};

use super::links::anchor;
use crate::model::Grade;
use crate::report::document::plain;
use crate::report::graph::{Edge, Graph, Node, Shape};

const WIDTH: i64 = 176;
const HEIGHT: i64 = 42;
const ROW: i64 = 76;
const QUEUE_X: i64 = WIDTH + 64;
const LANE: i64 = 14;
/// Arrows leave a node's left side this far below its middle, and arrive as far above.
const PORT: i64 = 9;
const MARGIN: i64 = 6;
const CHARS_IN_NODE: usize = 24;

pub fn draw(graph: &Graph) -> Html {
    if graph.nodes.is_empty() {
        return html! {};
    }
    let rows = rows(graph);
    let lanes = lanes(graph, &rows);
    let left = -(lanes
        .iter()
        .flatten()
        .max()
        .map_or(0, |&lane| lane_offset(lane))
        + MARGIN);
    let has_a_queue = graph.nodes.iter().any(is_a_queue);
    let width = if has_a_queue { QUEUE_X + WIDTH } else { WIDTH } + MARGIN - left;
    let height = rows.iter().max().unwrap_or(&0) * ROW + HEIGHT + 2 * MARGIN;
    html! {
        figure {
            h2 { "Who waits for whom" }
            svg.graph viewBox={ (left) " " (-MARGIN) " " (width) " " (height) } style={ "max-width:" (width) "px" } aria-label="wait-for graph" {
                marker #arrow viewBox="0 0 10 10" refX="10" refY="5" markerWidth="6" markerHeight="6" orient="auto" {
                    path d="M0 0L10 5L0 10z" {}
                }
                @for (edge, &lane) in graph.edges.iter().zip(&lanes) {
                    (arrow(graph, edge, &rows, lane))
                }
                @for (node, &row) in graph.nodes.iter().zip(&rows) { (node_at(node, row)) }
            }
            figcaption.aside {
                "An arrow leads from threads to what they wait for, and from that to the \
                 threads that have it. "
                @if graph.edges.iter().any(|edge| edge.is_guessed) { "Dashed: a guess. " }
                @if graph.nodes.iter().any(|node| node.circle.is_some()) {
                    "Thick: the circle of the finding."
                } @else { "No circle of waits is closed." }
                @if graph.left_out > 0 { " " (graph.left_out) " more resources have waiters." }
            }
        }
    }
}

fn is_a_queue(node: &Node) -> bool {
    matches!(node.shape, Shape::Queue(_))
}

/// Each node's row. Circles come first, and each node is followed by what it mostly leads to.
fn rows(graph: &Graph) -> Vec<i64> {
    let mut rows: Vec<Option<i64>> = vec![None; graph.nodes.len()];
    let mut onward: Vec<Vec<&Edge>> = vec![Vec::new(); graph.nodes.len()];
    graph
        .edges
        .iter()
        .for_each(|edge| onward[edge.from].push(edge));
    let mut starts: Vec<usize> = (0..graph.nodes.len())
        .filter(|&node| !is_a_queue(&graph.nodes[node]))
        .collect();
    starts.sort_by_key(|&node| graph.nodes[node].circle.is_none());
    let mut free_row = 0;
    for start in starts {
        let mut next = Some(start).filter(|&start| rows[start].is_none());
        while let Some(node) = next {
            rows[node] = Some(free_row);
            free_row += 1;
            let open = onward[node].iter().filter(|edge| rows[edge.to].is_none());
            next = open
                .max_by_key(|edge| (graph.nodes[edge.to].circle.is_some(), edge.units))
                .map(|edge| edge.to);
        }
    }
    let row_of = |(at, node): (usize, &Node)| {
        if let Shape::Queue(resource) = node.shape {
            rows[resource]
        } else {
            rows[at]
        }
    };
    graph
        .nodes
        .iter()
        .enumerate()
        .map(row_of)
        .map(Option::unwrap_or_default)
        .collect()
}

/// The lane of each arrow that needs one. Short arrows get the inner lanes.
fn lanes(graph: &Graph, rows: &[i64]) -> Vec<Option<usize>> {
    let span = |edge: &Edge| {
        (
            rows[edge.from].min(rows[edge.to]),
            rows[edge.from].max(rows[edge.to]),
        )
    };
    let needs_one =
        |edge: &Edge| !is_a_queue(&graph.nodes[edge.from]) && rows[edge.to] != rows[edge.from] + 1;
    let mut order: Vec<usize> = (0..graph.edges.len())
        .filter(|&at| needs_one(&graph.edges[at]))
        .collect();
    order.sort_by_key(|&at| rows[graph.edges[at].from].abs_diff(rows[graph.edges[at].to]));
    let (mut taken, mut lanes) = (Vec::<Vec<(i64, i64)>>::new(), vec![None; graph.edges.len()]);
    for at in order {
        let (top, bottom) = span(&graph.edges[at]);
        let has_room =
            |lane: &Vec<(i64, i64)>| lane.iter().all(|&(start, end)| end < top || bottom < start);
        let lane = taken.iter().position(has_room).unwrap_or(taken.len());
        taken.resize(taken.len().max(lane + 1), Vec::new());
        taken[lane].push((top, bottom));
        lanes[at] = Some(lane);
    }
    lanes
}

/// The first lane leaves room for an arrow's head and its count.
fn lane_offset(lane: usize) -> i64 {
    (lane as i64 + 2) * LANE
}

fn class_of(circle: Option<Grade>) -> &'static str {
    match circle {
        Some(Grade::Suspected) => "circle unsure",
        Some(_) => "circle bad",
        None => "",
    }
}

fn node_at(node: &Node, row: i64) -> Html {
    let short = |text: &str| {
        let text = plain(text);
        let kept: String = text.chars().take(CHARS_IN_NODE).collect();
        if kept.len() < text.len() {
            kept + "…"
        } else {
            kept
        }
    };
    let (x, is_resource) = (
        if is_a_queue(node) { QUEUE_X } else { 0 },
        node.shape == Shape::Resource,
    );
    html! {
        a href={ "#" (anchor(node.entry)) } {
            g class={ @if is_resource { "resource " } (class_of(node.circle)) } transform={ "translate(" (x) " " (row * ROW) ")" } {
                title { (plain(&node.title)) " " (plain(&node.detail)) }
                rect width=(WIDTH) height=(HEIGHT) rx=(if is_resource { 3 } else { HEIGHT / 2 }) {}
                text x=(WIDTH / 2) y=(if node.detail.is_empty() { 26 } else { 18 }) {
                    (short(&node.title))
                }
                text.detail x=(WIDTH / 2) y="33" { (short(&node.detail)) }
            }
        }
    }
}

fn arrow(graph: &Graph, edge: &Edge, rows: &[i64], lane: Option<usize>) -> Html {
    let (from, to) = (&graph.nodes[edge.from], &graph.nodes[edge.to]);
    let (start, end) = (
        rows[edge.from] * ROW + HEIGHT / 2,
        rows[edge.to] * ROW + HEIGHT / 2,
    );
    let words = edge
        .units
        .map_or("waits for".to_owned(), |units| format!("{units} held by"));
    let (path, label) = match lane {
        Some(lane) => {
            let count = html! { @if let Some(units) = edge.units { text.label x=(-LANE) y=(start + PORT + 13) { (units) } } };
            (
                format!(
                    "M0 {}H{}V{}H0",
                    start + PORT,
                    -lane_offset(lane),
                    end - PORT
                ),
                count,
            )
        }
        None if is_a_queue(from) => (format!("M{QUEUE_X} {start}H{WIDTH}"), html! {}),
        None => {
            let label =
                html! { text.label.beside x=(WIDTH / 2 + 8) y=((start + end) / 2 + 3) { (words) } };
            (
                format!("M{} {}V{}", WIDTH / 2, start + HEIGHT / 2, end - HEIGHT / 2),
                label,
            )
        }
    };
    html! {
        path class={ "edge " @if edge.is_guessed { "guessed " } (class_of(from.circle.and(to.circle))) } d=(path) marker-end="url(#arrow)" {}
        (label)
    }
}
