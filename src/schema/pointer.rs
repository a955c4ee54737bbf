//! JSON pointers, such as `/address/floor`, which name a place inside a value.

/// The pointer to the field `key` of the object at `parent`.
pub fn field_pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A pointer in the form that messages use, such as `address.floor`.
pub fn dotted_path(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".").replace("~1", "/").replace("~0", "~")
}

/// Whether `inner` points to the same place as `outer`, or to a place inside it.
pub fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_escaped_in_a_pointer_but_not_in_a_dotted_path() {
        let pointer = field_pointer("/files/0", "a/~1");
        assert_eq!(pointer, "/files/0/a~1~01");
        assert_eq!(dotted_path(&pointer), "files.0.a/~1");
    }

    #[test]
    fn only_whole_segments_count_as_a_prefix() {
        assert!(is_within("/user", "/user"));
        assert!(is_within("/user/name", "/user"));
        assert!(is_within("/user", ""));
        assert!(!is_within("/username", "/user"));
        assert!(!is_within("/user", "/user/name"));
    }
}
