//! Stacks from their lines. Each distinct line is parsed once, and each distinct
//! stack is stored once.

use hashbrown::HashMap;

use super::plain_text;
use crate::model::{Frame, Stack, Text, parse_frame};

/// A longer line is data that only looks like a frame.
const LONGEST_FRAME: usize = 2000;

#[derive(Default)]
pub struct Stacks {
    frames: Vec<Frame>,
    by_line: HashMap<Box<[u8]>, u32>,
    by_frames: HashMap<Box<[u32]>, Stack>,
    current: Vec<u32>,
}

impl Stacks {
    /// Adds a frame to the current stack. Returns whether the text is one.
    pub fn push(&mut self, text: &[u8]) -> bool {
        if let Some(&known) = self.by_line.get(text) {
            self.current.push(known);
            return true;
        }
        let Some(frame) = (text.len() <= LONGEST_FRAME)
            .then(|| read_frame(&plain_text(text)))
            .flatten()
        else {
            return false;
        };
        self.by_line.insert(text.into(), self.frames.len() as u32);
        self.current.push(self.frames.len() as u32);
        self.frames.push(frame);
        true
    }

    /// Ends the current stack.
    pub fn take(&mut self) -> Stack {
        let stack = self
            .by_frames
            .get(&self.current[..])
            .cloned()
            .unwrap_or_else(|| {
                let stack: Stack = self
                    .current
                    .iter()
                    .map(|&frame| self.frames[frame as usize].clone())
                    .collect();
                self.by_frames
                    .insert(self.current[..].into(), stack.clone());
                stack
            });
        self.current.clear();
        stack
    }
}

fn read_frame(text: &str) -> Option<Frame> {
    let Some((call, place)) = text.split_once(" @bci=") else {
        return parse_frame(text);
    };
    // `jstack -F` and `jhsdb` write `a.B.method(int) @bci=4, line=12 (Interpreted frame)`.
    let frame = parse_frame(call)?;
    let line = place
        .split_once("line=")
        .and_then(|(_, line)| super::leading_number(line)?.try_into().ok());
    let outermost = frame.class.rsplit('.').next()?.split('$').next()?;
    let file = line.map(|_| Text::symbol(format!("{outermost}.java")));
    Some(Frame::new(
        frame.class.clone(),
        frame.method.clone(),
        file,
        line,
    ))
}
