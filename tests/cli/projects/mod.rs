//! Projects, tests with their hooks, and the flags that choose and repeat runs.
