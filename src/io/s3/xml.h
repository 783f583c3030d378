/* A small XML document, as its elements in order. It trusts nothing in the text. */
#ifndef VONK_IO_S3_XML_H
#define VONK_IO_S3_XML_H

#include "base/error.h"
#include "base/vec.h"
#include "base/wire.h"

typedef struct {
    size_t depth, name, text; /* offsets into `strings`; the text is what comes before any child */
} vonk_xml_element;

/* Zeroed, it is empty. Element 0 is the root. */
typedef struct {
    VONK_VEC(vonk_xml_element) elements;
    vonk_wire_out strings;
} vonk_xml;

/* Fails with VONK_ECORRUPT or VONK_ENOMEM, and then leaves it empty. */
vonk_status vonk_xml_parse(vonk_xml *xml, vonk_str text, vonk_error *err);
void vonk_xml_free(vonk_xml *xml);

/* False past the last element. */
bool vonk_xml_is(const vonk_xml *xml, size_t element, const char *name);
/* The text of the first child of that name, or NULL. The caller may shorten it in place. */
char *vonk_xml_text(const vonk_xml *xml, size_t parent, const char *name);

#endif
