//! The wait-for graph for Graphviz.

use super::document::{Document, plain};
use super::graph::{Graph, Shape};

const TITLE_WIDTH: usize = 100;

pub fn write(document: &Document, graph: &Graph) -> String {
    let left_out = Some(graph.left_out)
        .filter(|&count| count > 0)
        .map_or(String::new(), |count| {
            format!("\\n({count} more resources; --all draws them)")
        });
    let title: Vec<String> = textwrap::wrap(&document.title(), TITLE_WIDTH)
        .iter()
        .map(|line| quote(line))
        .collect();
    let mut out = format!(
        "digraph waits {{\n  label=\"{}{left_out}\";\n  labelloc=t;\n  node [fontname=Helvetica];\n",
        title.join("\\n")
    );
    for (number, node) in graph.nodes.iter().enumerate() {
        let shape = if node.shape == Shape::Resource {
            "box"
        } else {
            "ellipse"
        };
        let colour = if node.circle.is_some() {
            "firebrick"
        } else {
            "gray30"
        };
        out += &format!(
            "  n{number} [label=\"{}\\n{}\", shape={shape}, color={colour}];\n",
            quote(&node.title),
            quote(&node.detail)
        );
    }
    for edge in &graph.edges {
        let label = edge
            .units
            .map_or("waits".into(), |units| format!("{units} held"));
        let style = if edge.is_guessed {
            ", style=dashed"
        } else {
            ""
        };
        out += &format!(
            "  n{} -> n{} [label=\"{label}\"{style}];\n",
            edge.from, edge.to
        );
    }
    out + "}\n"
}

/// Graphviz reads backslashes and entities inside a quoted label.
fn quote(text: &str) -> String {
    plain(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
