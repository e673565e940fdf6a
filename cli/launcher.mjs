#!/bin/sh
// 2>/dev/null; exec node -- "$0" "$@"
// The shell stops at the line above. Without its `--`, Node would take --env-file for a flag of its own.
import "../dist/harnessgrid.js";
