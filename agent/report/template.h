/* Fills the embedded HTML templates from JSON. */
#pragma once

#include "base/json.h"

/*
 * {{name}} is a member as text, never as markup; {{.}} is the item itself. {{#name}}...{{/name}} is
 * repeated for a list, and kept for anything else that is there and not false. {{>file}} is another
 * template.
 */
char *template_fill(const char *file, json_object *view);
