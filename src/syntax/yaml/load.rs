//! Building the tree from the YAML parser's events, with limits and with help for common slips.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use saphyr_parser::{Event, Marker, ScalarStyle, ScanError, Tag};

use super::comments::{comment_as_value_error, cut_off_value_warning};
use super::events::{Events, with_events};
use super::{MapEntry, Node, NodeContent};
use crate::base::diagnostic::{Code, Diagnostic, Position, Source, Span, Spanned};

const MAX_DEPTH: usize = 100;

/// Aliases of aliases multiply, so a small file could otherwise fill any memory.
const MAX_ALIASED_VALUES: usize = 2_000_000;
/// Every 64 bytes of text count as one extra value.
const BYTES_PER_VALUE: usize = 64;

/// The parser numbers anchors from 1.
const NO_ANCHOR: usize = 0;

const QUOTE_TEMPLATES: &str = r#"put the whole value in quotes, as in "{{name}}""#;

/// An error that leaves no tree is returned. Other errors are added to `diagnostics`.
pub fn load(source: &Arc<Source>, diagnostics: &mut Vec<Diagnostic>) -> Result<Node, Diagnostic> {
    with_events(&source.text, |events| {
        TreeBuilder {
            source,
            events,
            anchors: HashMap::new(),
            size: 0,
            aliased_size: 0,
            deepest: 0,
            diagnostics,
        }
        .document()
    })
}

/// A node with an anchor (`&name`), and what each alias of it adds to the size and depth of the tree.
struct Anchor {
    node: Node,
    size: usize,
    height: usize,
}

struct TreeBuilder<'a, 'b> {
    source: &'a Arc<Source>,
    events: &'b mut Events<'a>,
    anchors: HashMap<usize, Anchor>,
    /// How many values the tree has so far, with aliases expanded.
    size: usize,
    /// How many of those came from aliases.
    aliased_size: usize,
    /// The greatest depth reached inside the node that is being read.
    deepest: usize,
    diagnostics: &'b mut Vec<Diagnostic>,
}

impl<'a> TreeBuilder<'a, '_> {
    fn document(mut self) -> Result<Node, Diagnostic> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => break,
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (event, span) => {
                    let node = self.node(event, span, 0)?;
                    if node.is_blank() {
                        continue;
                    }
                    if root.is_some() {
                        let message = "a rondo is one YAML document, and this starts a second";
                        return Err(Diagnostic::error(Code::InvalidYaml, message).at(&node.span));
                    }
                    root = Some(node);
                }
            }
        }
        root.ok_or_else(|| {
            Diagnostic::error(Code::InvalidYaml, "the file is empty, so it has no steps")
                .at(&self.source.span_at(0))
        })
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.events.next() {
            Some(Ok((event, span))) => Ok((event, self.span(span.start, span.end))),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    fn span(&self, start: Marker, end: Marker) -> Span {
        let position = |marker: Marker| Position { line: marker.line() as u32, column: marker.col() as u32 };
        Span { source: Some(self.source.clone()), start: position(start), end: position(end) }
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let span = self.span(*error.marker(), *error.marker());
        // The scanner reads ahead through brackets, and so meets its own limit before ours.
        if error.info() == "recursion limit exceeded" {
            return too_deep(&span);
        }
        let line = self.source.line(span.start.line);
        let diagnostic =
            Diagnostic::error(Code::InvalidYaml, format!("this is not valid YAML: {}", error.info()))
                .at(&span);
        let indentation = &line[..line.len() - line.trim_start().len()];
        if indentation.contains(|c| c != ' ') {
            diagnostic.help("indent with plain spaces; this line has a tab or a no-break space")
        } else if line.starts_with("```") {
            diagnostic.help("leave out the Markdown fence round the rondo")
        } else if error.info().contains("escape") {
            diagnostic.help("inside single quotes a backslash is only a backslash")
        } else if line.split_once("{{").is_some_and(|(before, _)| !before.contains(['"', '\''])) {
            diagnostic.help(QUOTE_TEMPLATES)
        } else {
            diagnostic
        }
    }

    fn node(&mut self, event: Event<'a>, mut span: Span, depth: usize) -> Result<Node, Diagnostic> {
        let size_before = self.size;
        // This node's depth is measured on its own, so that an anchor can record its height.
        let outer_deepest = std::mem::replace(&mut self.deepest, depth);
        self.size += 1;
        self.check_depth(&span)?;
        let (content, anchor, tag) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.size += text.len() / BYTES_PER_VALUE;
                let plain = style == ScalarStyle::Plain && !tag.as_deref().is_some_and(is_text_tag);
                if style == ScalarStyle::Plain && span.start != span.end {
                    self.diagnostics.extend(cut_off_value_warning(self.source, &text, &span));
                }
                (NodeContent::Scalar { text: Rc::from(&*text), plain }, anchor, tag)
            }
            Event::SequenceStart(anchor, tag) => {
                (NodeContent::List(self.children(&mut span, depth)?.into()), anchor, tag)
            }
            Event::MappingStart(anchor, tag) => {
                let children = self.children(&mut span, depth)?;
                (self.map(children, &span), anchor, tag)
            }
            Event::Alias(anchor) => (self.alias(anchor, &span, depth)?, NO_ANCHOR, None),
            _ => {
                return Err(
                    Diagnostic::error(Code::InvalidYaml, "the file ends in the middle of a value").at(&span)
                );
            }
        };
        if tag.is_some_and(|tag| !is_text_tag(&tag)) {
            // A tag with no value has an empty span, so the line up to it is underlined.
            let line_start = Span { start: Position { column: 0, ..span.start }, ..span.clone() };
            let place = if span.start == span.end { &line_start } else { &span };
            let error =
                Diagnostic::error(Code::InvalidYaml, "YAML reads a leading `!` as a tag, and drops it")
                    .at(place);
            self.diagnostics.push(error.help("put the whole value in quotes"));
        }
        let node = Node { span, content };
        if anchor != NO_ANCHOR {
            let size = self.size - size_before;
            let height = self.deepest - depth;
            self.anchors.insert(anchor, Anchor { node: node.clone(), size, height });
        }
        self.deepest = self.deepest.max(outer_deepest);
        Ok(node)
    }

    fn check_depth(&self, span: &Span) -> Result<(), Diagnostic> {
        if self.deepest > MAX_DEPTH { Err(too_deep(span)) } else { Ok(()) }
    }

    fn alias(&mut self, anchor: usize, span: &Span, depth: usize) -> Result<NodeContent, Diagnostic> {
        let Some(anchor) = self.anchors.get(&anchor) else {
            return Err(
                Diagnostic::error(Code::InvalidYaml, "this alias is inside the value that it names").at(span)
            );
        };
        self.size += anchor.size;
        self.aliased_size += anchor.size;
        self.deepest = depth + anchor.height;
        if self.aliased_size > MAX_ALIASED_VALUES {
            return Err(Diagnostic::error(
                Code::LimitExceeded,
                format!("the aliases expand to more than {MAX_ALIASED_VALUES} values"),
            )
            .at(span));
        }
        self.check_depth(span)?;
        Ok(anchor.node.content.clone())
    }

    /// Reads the children of a list or a map, and extends its `span` over them.
    fn children(&mut self, span: &mut Span, depth: usize) -> Result<Vec<Node>, Diagnostic> {
        let mut children = Vec::with_capacity(8);
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, closing) => {
                    // The parser's span of a closing bracket takes in a comment after it.
                    let after_bracket = Position { column: closing.start.column + 1, ..closing.start };
                    *span = span.to(&Span { end: closing.end.min(after_bracket), ..closing });
                    return Ok(children);
                }
                (event, span) => children.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    fn map(&mut self, children: Vec<Node>, span: &Span) -> NodeContent {
        let mut entries: Vec<MapEntry> = Vec::with_capacity(children.len() / 2);
        let mut merged = Vec::new();
        let mut seen = BTreeSet::new();
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let NodeContent::Scalar { text, plain } = key.content else {
                return self.report_non_text_key(&key, span);
            };
            let mut entry = MapEntry { key: Spanned::new(text.to_string(), &key.span), value };
            if entry.value.is_blank() {
                entry.value.span = key.span;
                self.diagnostics.extend(comment_as_value_error(self.source, &entry.key));
            }
            if !seen.insert(text.clone()) {
                let error = Diagnostic::error(Code::DuplicateKey, format!("the key `{text}` is given twice"))
                    .at(&entry.key.span);
                self.diagnostics.push(error);
            } else if plain && &*text == "<<" {
                merged = self.merged_entries(&entry.value);
            } else {
                entries.push(entry);
            }
        }
        if merged.is_empty() {
            return NodeContent::Map(entries.into());
        }
        // The map's own keys win over merged ones, and an earlier merged map wins over a later one.
        merged.retain(|entry| seen.insert(entry.key.as_str().into()));
        NodeContent::Map(merged.into_iter().chain(entries).collect())
    }

    /// YAML reads an unquoted `{{name}}` as a map whose key is a map. It is reported and then treated
    /// as if it had quotes, so that no second error follows from it.
    fn report_non_text_key(&mut self, key: &Node, span: &Span) -> NodeContent {
        let written = span.first_line().map(|(line, range)| &line[range]).unwrap_or_default();
        if written.starts_with("{{") {
            let error = Diagnostic::error(Code::InvalidYaml, "YAML reads an unquoted `{{…}}` as a map");
            self.diagnostics.push(error.at(span).help(QUOTE_TEMPLATES));
            NodeContent::Scalar { text: written.into(), plain: false }
        } else {
            let error = Diagnostic::error(Code::InvalidYaml, "a key must be text, not a list or a map");
            let is_template = written.contains("{{");
            self.diagnostics
                .push(if is_template { error.help(QUOTE_TEMPLATES) } else { error }.at(&key.span));
            NodeContent::Map([].into())
        }
    }

    fn merged_entries(&mut self, sources: &Node) -> Vec<MapEntry> {
        let mut merged = Vec::new();
        for source in sources.one_or_many() {
            match &source.content {
                NodeContent::Map(entries) => merged.extend(entries.iter().cloned()),
                _ => self.diagnostics.push(
                    Diagnostic::error(Code::InvalidYaml, "`<<` takes a map or a list of maps")
                        .at(&source.span),
                ),
            }
        }
        merged
    }
}

fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error(Code::LimitExceeded, format!("this is nested more than {MAX_DEPTH} levels deep"))
        .at(span)
}

fn is_text_tag(tag: &Tag) -> bool {
    tag.is_yaml_core_schema() && tag.suffix == "str"
}
