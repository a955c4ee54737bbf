//! The kinds of error and warning.

/// What kind of problem a diagnostic is about. Programs may match on it, so a code is never renamed or
/// reused, while the wording of a message may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The command line is wrong.
    Usage,
    /// A file cannot be opened, or is not text.
    UnreadableFile,
    UnwritableFile,
    /// Something is larger, deeper or more numerous than a documented limit.
    LimitExceeded,
    /// The paths, the tags or the conditions leave no step to run.
    NothingToRun,

    InvalidYaml,
    UnknownKey,
    DuplicateKey,
    MissingKey,
    /// A key is valid, but not in this place or not together with another.
    MisplacedKey,
    /// A value has the wrong type or format.
    InvalidValue,
    /// Keys or motifs refer to each other in a circle.
    Cycle,
    /// Steps that run together would set or read the same variable.
    VariableRace,
    InvalidTemplate,
    UndefinedVariable,
    UnusedVariable,
    UnsetEnvironmentVariable,
    UnknownTag,
    /// A secret is so short or common that masking it hides other text.
    WeakSecret,
    InvalidEnvFile,
    /// `data` or the file of `--data` cannot be read as rows.
    InvalidData,

    UnknownServer,
    /// A server's settings, in a rondo or in a config file, cannot be used.
    InvalidServer,
    /// A server could not be started or reached, or has gone.
    ServerUnreachable,
    Unauthorized,
    /// The server answered a call with an error.
    ServerError,
    /// The server sent something that the protocol does not allow.
    ProtocolError,
    /// The server has no such tool, prompt or resource.
    NotOffered,
    /// A call's arguments do not fit the tool's schema.
    InvalidArguments,
    /// `--safe` does not allow the call.
    UnsafeCall,
    /// The server's questions and the step's `answers` do not match.
    AnswerMismatch,

    /// The program under `run` could not be started, or did not succeed.
    CommandFailed,
    /// Text from a server or a caller would lead a path out of its folder.
    UnsafePath,

    AssertionFailed,
    /// A grab or a template's path finds nothing.
    NoMatch,
    SnapshotMismatch,
    /// `--update` left a file or a step as it was.
    SnapshotNotUpdated,
    Timeout,
    Interrupted,
    LowCoverage,
    /// A check could not be made, so it was left out.
    NotChecked,

    /// No plugin provides this selector, assertion or step kind.
    UnknownPluginWord,
    InvalidPluginConfig,
    /// A plugin cannot be found, loaded or built.
    InvalidPlugin,
    MissingGrant,
    UnusedGrant,
    /// A plugin crashed, passed a limit or broke the contract.
    PluginFailed,
    /// A plugin returned an error or logged a warning of its own.
    PluginMessage,

    InvalidLock,
    InvalidCassette,
    /// The cassette has no recording of a request.
    ReplayMiss,
    /// A person should look at a part of what `record` wrote.
    ReviewRecording,
    TracesNotSent,
    /// `audit` has found a fault of a server.
    AuditFinding,
}
