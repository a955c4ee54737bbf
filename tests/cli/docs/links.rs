//! Every link in the manual has a target, and every page can be found from the README.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

use super::markdown::{pages, read};
use crate::project::CHECKOUT;

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    for page in pages() {
        let page_path = Path::new(CHECKOUT).join(&page);
        for link in links_in(&page) {
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page_path.clone() } else { page_path.with_file_name(file) };
            assert!(target.exists(), "{page}: the file of {link} does not exist");
            if !anchor.is_empty() {
                let has_heading = anchors_in(&target).iter().any(|known| known == anchor);
                assert!(has_heading, "{page}: the heading of {link} does not exist");
            }
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let links = links_in("README.md");
    for page in pages().iter().filter(|page| page.starts_with("docs/")) {
        assert!(links.contains(page), "the README has no link to {page}");
    }
}

fn links_in(page: &str) -> Vec<String> {
    let mut links = Vec::new();
    for event in Parser::new(&read(page)) {
        if let Event::Start(Tag::Link { dest_url, .. }) = event {
            links.push(dest_url.to_string());
        }
    }
    links
}

/// The anchors that GitHub gives to the headings of a page.
fn anchors_in(page: &Path) -> Vec<String> {
    let markdown = fs::read_to_string(page).unwrap();
    let is_dropped = |character: char| !character.is_alphanumeric() && !" -_".contains(character);
    let mut anchors = Vec::new();
    for (event, range) in Parser::new(&markdown).into_offset_iter() {
        if let Event::Start(Tag::Heading { .. }) = event {
            anchors.push(markdown[range].replace(is_dropped, "").trim().replace(' ', "-").to_lowercase());
        }
    }
    anchors
}
