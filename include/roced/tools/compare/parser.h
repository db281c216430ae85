/* Parsing many hosts' JSON. Nearly every setting has the same text on every host, and json-c spends its time
 * on making objects, so each distinct setting is parsed once and then shared. */
#pragma once

#include "roced/base/json.h"
#include "roced/tools/compare/index.h"

/* All zeroes is a new one. */
typedef struct SharingParser {
    Index texts;
    VEC(json_object *) objects;
} SharingParser;

void sharing_parser_done(SharingParser *parser);
#define AUTO_SHARING_PARSER CLEANUP(sharing_parser_done) SharingParser

/* Returns NULL, or what is wrong with the text. Parts of the result are shared, and must not be changed. */
char *sharing_parser_parse(SharingParser *parser, const char *text, size_t size, json_object **ret);
