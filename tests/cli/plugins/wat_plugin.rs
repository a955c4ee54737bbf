//! Small components from WebAssembly text, so that these tests need no wasm toolchain.

use serde_json::{Value as Json, json};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

/// A plugin with one selector. A test changes a field to make it faulty.
pub struct WatPlugin {
    /// A JSON string is used as the text of the manifest, so that it can be invalid JSON.
    pub manifest: Json,
    /// WebAssembly instructions that the selector runs before it returns.
    pub body: &'static str,
    /// The JSON text that the selector returns.
    pub answer: String,
    /// The version of the WIT contract that it claims.
    pub contract: &'static str,
    pub exports_manifest: bool,
    pub has_unknown_import: bool,
}

impl WatPlugin {
    /// A sound plugin, whose selector returns the plugin's name.
    pub fn new(name: &str, selector: &str) -> Self {
        let manifest = json!({ "name": name, "version": "1.0.0", "provides": [{ "kind": "selector", "name": selector }] });
        Self {
            manifest,
            body: "",
            answer: json!(name).to_string(),
            contract: "1.0.0",
            exports_manifest: true,
            has_unknown_import: false,
        }
    }

    /// The core module, which is not yet a component.
    pub fn module(&self) -> Vec<u8> {
        let Self { body, answer, contract, .. } = self;
        let manifest = self.manifest.as_str().map_or_else(|| self.manifest.to_string(), str::to_owned);
        let escaped = |text: &str| text.bytes().map(|byte| format!("\\{byte:02x}")).collect::<String>();
        let unknown_import =
            if self.has_unknown_import { r#"(import "acme:tools/gadget" "use-it" (func))"# } else { "" };
        // The selector returns `ok(some(text))` at address 16: two tags, then the text's address and length.
        let text = format!(
            r#"(module {unknown_import}
                (memory (export "memory") 2)
                (data (i32.const 1024) "{}") (data (i32.const 8192) "{}")
                (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) i32.const 65536)
                (func $recurse call $recurse call $recurse)
                (func (export "ocarina:plugin/manifest@{contract}#describe") (result i32)
                    (i32.store (i32.const 0) (i32.const 1024)) (i32.store (i32.const 4) (i32.const {})) i32.const 0)
                (func (export "ocarina:plugin/selector@{contract}#select") (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
                    (i32.store (i32.const 20) (i32.const 1)) (i32.store (i32.const 24) (i32.const 8192))
                    (i32.store (i32.const 28) (i32.const {})) {body} i32.const 16))"#,
            escaped(&manifest),
            escaped(answer),
            manifest.len(),
            answer.len(),
        );
        wat::parse_str(text).unwrap()
    }

    pub fn component(&self) -> Vec<u8> {
        let manifest = if self.exports_manifest { "export manifest;" } else { "" };
        let contract =
            include_str!("../../../wit/plugin.wit").replace("@1.0.0", &format!("@{}", self.contract));
        let wit = format!(
            "{contract} world test-plugin {{ import acme:tools/gadget; export selector; {manifest} }}
             package acme:tools {{ interface gadget {{ use-it: func(); }} }}"
        );
        let mut resolve = wit_parser::Resolve::default();
        let package = resolve.push_str("test-plugin.wit", &wit).unwrap();
        let world = resolve.select_world(&[package], Some("test-plugin")).unwrap();
        let mut module = self.module();
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8, false).unwrap();
        ComponentEncoder::default().validate(true).module(&module).unwrap().encode().unwrap()
    }
}
