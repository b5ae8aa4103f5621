/* File names are data: they must not move the cursor, or pass for a line of ours. */
#ifndef RUN_ESCAPE_H
#define RUN_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* Prints the text, with \xNN for each byte of a control character and each that is not UTF-8. */
void print_escaped(FILE *out, const char *text, bool keep_newlines);

/* The same as a string, for the caller to free, or NULL when there is no memory. */
char *escaped(const char *text, bool keep_newlines);

/* Escaped likewise, as the text of an element. */
void print_for_html(FILE *out, const char *text);

/* As one word for bash, zsh or ksh, with no control character in it. */
void print_for_shell(FILE *out, const char *text);

#endif
