#pragma once

/// Marks what the shared libraries export. All else in them is hidden.
#define FIRSTK_API __attribute__((visibility("default")))
