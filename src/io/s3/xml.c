#include "io/s3/xml.h"

#include <ctype.h>
#include <expat.h>
#include <limits.h>
#include <string.h>

enum { MOST_DEPTH = 16, MOST_ELEMENTS = 1 << 18 };

typedef struct {
    vonk_xml *xml;
    XML_Parser expat;
    size_t depth;
    bool in_text;
} parser;

static void end_text(parser *self) {
    if (self->in_text) vonk_wire_put_raw(&self->xml->strings, "", 1);
    self->in_text = false;
}

static void start_element(void *argument, const char *name, const char **attributes) {
    (void)attributes;
    parser *self = argument;
    vonk_xml *xml = self->xml;
    end_text(self);
    vonk_xml_element element = {self->depth++, xml->strings.len, xml->strings.len + strlen(name) + 1};
    vonk_wire_put_raw(&xml->strings, name, strlen(name) + 1);
    self->in_text = true;
    if (!vonk_vec_push(&xml->elements, element)) xml->strings.failed = true;
    if (self->depth > MOST_DEPTH || xml->elements.len > MOST_ELEMENTS) XML_StopParser(self->expat, XML_FALSE);
}

static void add_text(void *argument, const char *text, int len) {
    parser *self = argument;
    if (self->in_text) vonk_wire_put_raw(&self->xml->strings, text, (size_t)len);
}

static void end_element(void *argument, const char *name) {
    (void)name;
    end_text(argument);
    ((parser *)argument)->depth--;
}

/* Without a DTD there are no entities that could expand. */
static void refuse_doctype(void *argument, const char *name, const char *system, const char *public, int internal) {
    (void)name, (void)system, (void)public, (void)internal;
    XML_StopParser(((parser *)argument)->expat, XML_FALSE);
}

vonk_status vonk_xml_parse(vonk_xml *xml, vonk_str text, vonk_error *err) {
    /* S3 keeps a slow answer alive with spaces. */
    for (; text.len && isspace((unsigned char)*text.at); text.len--) text.at++;
    parser self = {.xml = xml, .expat = XML_ParserCreate(NULL)};
    if (!self.expat) return vonk_error_nomem(err);
    XML_SetUserData(self.expat, &self);
    XML_SetElementHandler(self.expat, start_element, end_element);
    XML_SetCharacterDataHandler(self.expat, add_text);
    XML_SetStartDoctypeDeclHandler(self.expat, refuse_doctype);
    bool parsed = text.len < INT_MAX && XML_Parse(self.expat, text.at, (int)text.len, XML_TRUE) == XML_STATUS_OK;
    bool no_memory = xml->strings.failed || XML_GetErrorCode(self.expat) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(self.expat);
    if (parsed && !no_memory) return VONK_OK;
    vonk_xml_free(xml);
    return no_memory ? vonk_error_nomem(err)
                     : vonk_error_set(err, VONK_ECORRUPT, "the server's answer is not S3's XML");
}

void vonk_xml_free(vonk_xml *xml) {
    vonk_vec_free(&xml->elements);
    free(xml->strings.at);
    xml->strings = (vonk_wire_out){0};
}

bool vonk_xml_is(const vonk_xml *xml, size_t element, const char *name) {
    return element < xml->elements.len && !strcmp(xml->strings.at + xml->elements.at[element].name, name);
}

char *vonk_xml_text(const vonk_xml *xml, size_t parent, const char *name) {
    const vonk_xml_element *at = xml->elements.at;
    for (size_t i = parent + 1; i < xml->elements.len && at[i].depth > at[parent].depth; i++)
        if (at[i].depth == at[parent].depth + 1 && vonk_xml_is(xml, i, name)) return xml->strings.at + at[i].text;
    return NULL;
}
