//! The project in `examples/project`, against a server with one mistake at a time.

use std::fs;
use std::path::Path;
use std::thread;

use tempfile::TempDir;

use crate::project::{CHECKOUT, Run, ocarina};

/// A replacement in `server.py`, and what Ocarina has to say about it.
struct Mistake {
    name: &'static str,
    right: &'static str,
    wrong: &'static str,
    caught_by: Catcher,
    says: &'static [&'static str],
}

enum Catcher {
    Play { code: i32 },
    Lock,
}

const FAILED_RUN: Catcher = Catcher::Play { code: 1 };

const MISTAKES: [Mistake; 18] = [
    Mistake {
        name: "a renamed field",
        right: r#"{"total_cents": total}"#,
        wrong: r#"{"total": total}"#,
        caught_by: FAILED_RUN,
        says: &["-  total_cents: 350", "+  total: 350"],
    },
    Mistake {
        name: "a changed type",
        right: r#"{"total_cents": total}"#,
        wrong: r#"{"total_cents": str(total)}"#,
        caught_by: FAILED_RUN,
        says: &[r#"expected 350, got "350""#],
    },
    Mistake {
        name: "a leaked field",
        right: r#"{"total_cents": total}"#,
        wrong: r#"{"total_cents": total, "margin": 0.4}"#,
        caught_by: FAILED_RUN,
        says: &["+  margin: 0.4"],
    },
    Mistake {
        name: "a lost text block",
        right: "for line in lines]",
        wrong: "for line in lines[:1]]",
        caught_by: FAILED_RUN,
        says: &["differs from its snapshot", "Total: $3.50"],
    },
    Mistake {
        name: "a wrong sum",
        right: "item.cents * quantity",
        wrong: "item.cents + quantity",
        caught_by: FAILED_RUN,
        says: &["expected 1400, got 354"],
    },
    Mistake {
        name: "a wrong write",
        right: "stock = stock - ?",
        wrong: "stock = ?",
        caught_by: FAILED_RUN,
        says: &["✗ the stock goes down", "expected 3, got 1"],
    },
    Mistake {
        name: "a limit that is off by one",
        right: "quantity > item.stock",
        wrong: "quantity >= item.stock",
        caught_by: FAILED_RUN,
        says: &[r#"`sell` reported an error: "only 4 in stock""#],
    },
    Mistake {
        name: "an error sent as a success",
        right: r#"raise ToolError(f"only"#,
        wrong: r#"return ToolResult(f"only"#,
        caught_by: FAILED_RUN,
        says: &["expected an error, got a success"],
    },
    Mistake {
        name: "a broken last page",
        right: "items[:limit]",
        wrong: "items[:-1]",
        caught_by: FAILED_RUN,
        says: &[r#"got ["apple","fig","lemon","pear"]"#],
    },
    Mistake {
        name: "a changed resource",
        right: "{name.title()}",
        wrong: "{name}",
        caught_by: FAILED_RUN,
        says: &["✗ shop://labels/fig", "fig: $1.25"],
    },
    Mistake {
        name: "a changed prompt",
        right: " Do not mention the price.",
        wrong: "",
        caught_by: FAILED_RUN,
        says: &["✗ prompt advertise", "Do not mention the price."],
    },
    Mistake {
        name: "a new required argument",
        right: "stock: int = 0",
        wrong: "stock: int",
        caught_by: FAILED_RUN,
        says: &["`add_item` needs the argument `stock`"],
    },
    Mistake {
        name: "a print to stdout",
        right: "server = FastMCP(",
        wrong: "print('opened the database')\nserver = FastMCP(",
        caught_by: FAILED_RUN,
        says: &["not JSON-RPC", "opened the database", "the run is strict"],
    },
    Mistake {
        name: "a crash on shutdown",
        right: "database.close()",
        wrong: "database.disconnect()",
        caught_by: FAILED_RUN,
        says: &["when it was told to stop", "no attribute 'disconnect'"],
    },
    Mistake {
        name: "a crash on startup",
        right: "import sqlite3",
        wrong: "import sqlite",
        caught_by: Catcher::Play { code: 3 },
        says: &["cannot start the server `shop`", "No module named 'sqlite'"],
    },
    Mistake {
        name: "a reworded description",
        right: "Look up an item by its name.",
        wrong: "Find an item.",
        caught_by: Catcher::Lock,
        says: &["shop: tools.get_item.description is reworded"],
    },
    Mistake {
        name: "a changed default",
        right: "= 20,",
        wrong: "= 10,",
        caught_by: Catcher::Lock,
        says: &["limit.default was 20, and is 10"],
    },
    Mistake {
        name: "a lost annotation",
        right: r#"(annotations={"destructiveHint": True})"#,
        wrong: "",
        caught_by: Catcher::Lock,
        says: &["clear_aisle.annotations.destructiveHint was true, and is gone"],
    },
];

fn copy_of_example() -> TempDir {
    let example = Path::new(CHECKOUT).join("examples/project");
    let copy = TempDir::new().unwrap();
    for entry in walkdir::WalkDir::new(&example).min_depth(1) {
        let from = entry.unwrap().into_path();
        let to = copy.path().join(from.strip_prefix(&example).unwrap());
        if from.is_dir() {
            fs::create_dir(to).unwrap();
        } else {
            fs::copy(from, to).unwrap();
        }
    }
    copy
}

/// `Project::run` would move `HOME`, and with it the cache in which uv has FastMCP.
fn run(folder: &TempDir, args: &[&str]) -> Run {
    ocarina().current_dir(folder).args(args).output().unwrap().into()
}

fn assert_is_caught(mistake: &Mistake) {
    let copy = copy_of_example();
    let server = copy.path().join("server.py");
    let source = fs::read_to_string(&server).unwrap();
    assert_eq!(source.matches(mistake.right).count(), 1, "server.py must have `{}` once", mistake.right);
    fs::write(server, source.replace(mistake.right, mistake.wrong)).unwrap();

    let played = run(&copy, &["play"]);
    let failure = match mistake.caught_by {
        Catcher::Play { code } => played.exits(code),
        Catcher::Lock => {
            played.exits(0);
            run(&copy, &["lock", "--check"]).exits(1)
        }
    };
    failure.says(mistake.says);
}

#[test]
#[ignore = "tests/real/run runs it"]
fn the_server_passes_as_it_is() {
    let copy = copy_of_example();
    run(&copy, &["play"]).exits(0).never_says("warning").never_says("skipped");
    run(&copy, &["lock", "--check"]).exits(0).never_says("warning");
}

#[test]
#[ignore = "tests/real/run runs it"]
fn each_mistake_is_caught() {
    // FastMCP takes seconds to start, so two go at a time. A panic names its thread, and so its mistake.
    for pair in MISTAKES.chunks(2) {
        thread::scope(|scope| {
            for mistake in pair {
                let named = thread::Builder::new().name(mistake.name.to_owned());
                named.spawn_scoped(scope, || assert_is_caught(mistake)).unwrap();
            }
        });
    }
}
