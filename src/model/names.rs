//! The plain part of a thread's or a pool's name.
//!
//! Frameworks append whatever a thread is working on: `dw-42 - GET /users/jo@example.test?key=1`.
//! No list of forbidden words can foresee all of that, so this keeps only what it recognises. That
//! is a first word made of ordinary words, counters and an address, and after it common words and
//! counters, as in `pool connection adder`.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::knowledge::is_common_word;

/// Stands where something was left out.
const LEFT_OUT: char = '…';

const SEPARATORS: &str = "-_.#[]()";
/// What comes just before one of these may be a user, a key or a scheme.
const STARTS_A_VALUE: &str = "@:/=";

const MAX_CHARS: usize = 100;
/// Enough for a port. A longer number may be an account's.
const MAX_DIGITS: usize = 5;
const MAX_COUNTER_DIGITS: usize = 3;
/// Numbers in a row with this many digits together may be a card's or a person's.
const DIGITS_OF_AN_ID: usize = 9;
const MAX_LETTERS_OF_ONE_CASE: usize = 20;
const SHORTEST_TOKEN: usize = 6;

/// Lets a name be found again without being kept. It is never written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(name: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The result, also with a thread's number after it, is its own plain part.
pub fn plain_part(name: &str) -> String {
    let mut words = name.split(' ');
    let first = words.next().unwrap_or_default();
    let mut plain = plain_first_word(first);
    if plain != first {
        return plain;
    }
    for word in words {
        plain.push(' ');
        if !is_plain_later_word(word) || (plain.len() > MAX_CHARS && !is_mark(word)) {
            plain.push(LEFT_OUT);
            break;
        }
        plain.push_str(word);
    }
    plain
}

/// What like threads have in common: `http-nio-8080-exec`, or `DubboServerHandler`
/// without its address.
pub fn family(name: &str) -> &str {
    let is_cut = name.contains(LEFT_OUT);
    let name = name
        .rsplit_once(" #")
        .filter(|_| is_cut)
        .map_or(name, |(plain, _)| plain);
    let name = Some(name.trim_end_matches([LEFT_OUT, ' ']))
        .filter(|plain| !plain.is_empty())
        .unwrap_or(name);
    let before_address = name
        .split_once(':')
        .and_then(|(before, _)| Some(before.rsplit_once('-')?.0));
    let stem = before_address
        .unwrap_or(name)
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .trim_end_matches(['-', '_', '#', ' ']);
    if stem.is_empty() { name } else { stem }
}

fn plain_first_word(word: &str) -> String {
    let foreign = word.char_indices().enumerate().find(|&(count, (at, c))| {
        c != LEFT_OUT
            && ((count >= MAX_CHARS && !word.contains(LEFT_OUT)) || !is_name_character(word, at, c))
    });
    let head = match foreign {
        None => word,
        Some((_, (at, c))) if STARTS_A_VALUE.contains(c) && at + 1 < word.len() => {
            up_to_last_counter(&word[..at])
        }
        Some((_, (at, _))) => &word[..at],
    };
    let plain = &head[..plain_length(head)];
    if plain.len() == word.len() {
        return word.to_owned();
    }
    // In `qtp1234567890-17`, the last number is what tells the threads apart.
    let counter = head[plain.len()..]
        .rsplit_once('-')
        .filter(|(_, last)| is_counter(last));
    match counter {
        Some((_, counter)) => format!("{plain}{LEFT_OUT}-{counter}"),
        None => format!("{plain}{LEFT_OUT}"),
    }
}

fn is_name_character(word: &str, at: usize, c: char) -> bool {
    c.is_alphanumeric()
        || SEPARATORS.contains(c)
        || (c == ':' && is_colon_of_an_address(&word[..at], &word[at + 1..]))
}

fn is_colon_of_an_address(before: &str, after: &str) -> bool {
    let host = before.rsplit('-').next().unwrap_or_default();
    let port = after.split('-').next().unwrap_or_default();
    let is_packed_address = is_number(host) && host.len() > MAX_DIGITS;
    (host.contains('.') || host == "localhost" || is_packed_address) && port.parse::<u16>().is_ok()
}

fn up_to_last_counter(head: &str) -> &str {
    let ends = head
        .match_indices('-')
        .map(|(at, _)| at)
        .chain([head.len()]);
    let mut candidates = ends.map(|end| &head[..end]);
    candidates
        .rfind(|start| {
            start
                .rsplit_once('-')
                .is_some_and(|(_, last)| is_counter(last))
        })
        .unwrap_or_default()
}

/// How much of the start of a word is made of ordinary segments.
fn plain_length(word: &str) -> usize {
    let (mut length, mut numbers_start, mut digits_in_a_row) = (0, 0, 0);
    for piece in word.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let segment = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        if !is_ordinary(segment) {
            let letters = segment.trim_end_matches(|c: char| c.is_ascii_digit());
            let is_numbered_word = letters.chars().all(char::is_alphabetic) && is_ordinary(letters);
            return length + if is_numbered_word { letters.len() } else { 0 };
        }
        if is_number(segment) {
            digits_in_a_row += segment.len();
        }
        if digits_in_a_row >= DIGITS_OF_AN_ID {
            return numbers_start;
        }
        length += piece.len();
        if !is_number(segment) || piece.ends_with(['.', ':']) {
            (numbers_start, digits_in_a_row) = (length, 0);
        }
    }
    length
}

/// A word such as `nio`, `HikariPool`, `log4j2` or `8080`, and not a token such as
/// `aB3xK9pQ` or `9f8e7d6c`.
fn is_ordinary(segment: &str) -> bool {
    let class = |byte: &u8| {
        (
            byte.is_ascii_digit(),
            byte.is_ascii_uppercase(),
            byte.is_ascii_lowercase(),
        )
    };
    let runs: Vec<&[u8]> = segment
        .as_bytes()
        .chunk_by(|a, b| class(a) == class(b))
        .collect();
    let lone_letters = runs
        .iter()
        .filter(|run| run.len() == 1 && run[0].is_ascii_lowercase())
        .count();
    let numbers = runs.iter().filter(|run| run[0].is_ascii_digit()).count();
    let is_odd = |(at, run): (usize, &&[u8])| match run[0] {
        b'0'..=b'9' => run.len() > MAX_DIGITS,
        b'A'..=b'Z'
            if run.len() == 2
                && runs
                    .get(at + 1)
                    .is_some_and(|next| next[0].is_ascii_lowercase()) =>
        {
            true
        }
        first => first.is_ascii() && run.len() > MAX_LETTERS_OF_ONE_CASE,
    };
    let is_hash = segment.len() >= SHORTEST_TOKEN
        && numbers > 0
        && segment.bytes().all(|byte| byte.is_ascii_hexdigit());
    // A number ends a word, or is followed by a letter or a new word: `log4j`, `Http11Nio`. Not so
    // in `S3cret`.
    let goes_on_after_a_number = |pair: &[&[u8]]| {
        let (longest_rest, is_a_number) = (
            if pair[1][0].is_ascii_lowercase() {
                2
            } else {
                4
            },
            pair[0][0].is_ascii_digit(),
        );
        is_a_number && pair[1][0].is_ascii_alphabetic() && pair[1].len() > longest_rest
    };
    numbers <= 2
        && !runs.windows(2).any(goes_on_after_a_number)
        && (lone_letters <= 1 || segment.len() < SHORTEST_TOKEN)
        && !is_hash
        && !runs.iter().enumerate().any(is_odd)
}

fn is_plain_later_word(word: &str) -> bool {
    let is_plain =
        |segment: &str| segment.is_empty() || is_common_word(segment) || is_counter(segment);
    let has_a_word = word.contains(char::is_alphabetic);
    is_mark(word)
        || is_counter(word)
        || (has_a_word && word.split(|c| SEPARATORS.contains(c)).all(is_plain))
}

/// What this module and a thread's number add to a name.
fn is_mark(word: &str) -> bool {
    word.strip_prefix(LEFT_OUT) == Some("")
        || word
            .strip_prefix('#')
            .is_some_and(|n| n.parse::<i32>().is_ok())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_counter(text: &str) -> bool {
    is_number(text) && text.len() <= MAX_COUNTER_DIGITS
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::plain_part;
    use crate::model::Text;

    #[test]
    fn ordinary_names_stay_whole() {
        for name in [
            "http-nio-127.0.0.1-8080-exec-12",
            "DubboServerHandler-192.168.100.200:20880-thread-7",
            "ForkJoinPool.commonPool-worker-1",
            "HikariPool-1 connection adder",
            "Reference Handler",
            "org.springframework.kafka.KafkaListenerEndpointContainer#0-0-C-1",
            "elasticsearch[node-1][search][T#3]",
            "c3p0-watcher-1",
            "log4j2-TF-1-Scheduled-2",
            "Order Processor 7",
            "订单线程-3",
        ] {
            assert_eq!(plain_part(name), name);
        }
    }

    #[test]
    fn whatever_may_be_data_is_left_out() {
        for (name, plain) in [
            ("dw-42 - GET /users/jo@example.test?key=1", "dw-42 …"),
            ("qtp1234567890-17 - /reset/abc", "qtp…-17"),
            ("qtp12-acceptor-0@3f2a-ServerConnector", "qtp12-acceptor-0…"),
            ("OkHttp https://hooks.example.test/T01/abc", "OkHttp …"),
            ("worker Bearer abcdef", "worker …"),
            ("query: select * from card", "query…"),
            ("jo.doe@example.test", "…"),
            ("scott/tiger@orcl", "…"),
            ("password:123-abc", "…"),
            ("session-550e8400-e29b-41d4-a716-446655440000", "session-…"),
            ("session-aB3xK9pQ", "session-…"),
            ("upload-AKIAIOSFODNN7EXAMPLE", "upload-…"),
            ("login-S3cretB2", "login-…"),
            ("card-4111-1111-1111-1111", "card-…"),
            ("card 4111 1111 1111 1111", "card …"),
            ("esc\u{1b}[2J", "esc…"),
        ] {
            assert_eq!(plain_part(name), plain, "{name}");
        }
    }

    proptest! {
        /// An export's names are filtered again when it is opened.
        #[test]
        fn a_printed_name_is_its_own_plain_part(name in "[a-fA-F0-9 :@#.…é-]{0,24}|(ab-){30,40}[a-c -]{9}", number in 0i64..9999) {
            let printed = Text::thread_name(&name, Some(number));
            prop_assert_eq!(plain_part(&printed), printed.as_str());
        }
    }
}
