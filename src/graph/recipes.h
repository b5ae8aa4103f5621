/* The built-in graphs. Adding one is a file in recipes/, and its name in recipes.c and CMakeLists.txt. */
#ifndef GRAPH_RECIPES_H
#define GRAPH_RECIPES_H

#include "base/error.h"

/* Ends with NULL. */
extern const char *const RECIPE_NAMES[];

/* NULL if there is no such recipe. */
const char *recipe_text(const char *name);

/* The error for a name that is neither a recipe nor a file. */
struct error *recipe_unknown(const char *name);

#endif
