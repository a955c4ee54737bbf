use kit::{Result, Verdict, decode, quote};

pub fn contains(config: &str, text: &str) -> Result<Verdict> {
    let wanted = crate::words(config)?;
    let missing: Vec<&String> = wanted.iter().filter(|part| !text.contains(*part)).collect();
    let passed = missing.is_empty();
    let named = if passed { wanted.iter().collect() } else { missing };
    let named: Vec<String> = named.into_iter().map(|part| quote(part)).collect();
    Ok(Verdict::new(passed, format!("text containing {}", named.join(" and "))))
}

pub fn starts_with(config: &str, text: &str) -> Result<Verdict> {
    let start: String = decode(config)?;
    Ok(Verdict::new(text.starts_with(&start), format!("text starting with {}", quote(&start))))
}

pub fn ends_with(config: &str, text: &str) -> Result<Verdict> {
    const SHOWN: usize = 100;
    let end: String = decode(config)?;
    let verdict = Verdict::new(text.ends_with(&end), format!("text ending with {}", quote(&end)));
    // The report would show the start of a long text, which is beside the point here.
    Ok(match text.char_indices().nth_back(SHOWN) {
        Some((at, _)) => verdict.got(quote(&format!("…{}", &text[at..]))),
        None => verdict,
    })
}
