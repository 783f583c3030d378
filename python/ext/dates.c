#include "dates.h"

#include <datetime.h>

/* By name, so that a program that has no dates never imports their module. */
vonk_py_head vonk_py_date_head(PyObject *object) {
    const PyTypeObject *type = Py_TYPE(object);
    if (*type->tp_name == 'd' && !(type->tp_flags & Py_TPFLAGS_HEAPTYPE)) {
        const PyDateTime_Date *date = (PyDateTime_Date *)object;
        const PyDateTime_DateTime *time = (PyDateTime_DateTime *)object;
        if (strcmp(type->tp_name, "datetime.date") == 0)
            return (vonk_py_head){VONK_PY_DATE, .bytes = {(const char *)date->data, sizeof date->data}};
        if (strcmp(type->tp_name, "datetime.datetime") == 0 && !time->hastzinfo && !time->fold)
            return (vonk_py_head){VONK_PY_DATETIME, .bytes = {(const char *)time->data, sizeof time->data}};
    }
    return (vonk_py_head){.kind = VONK_PY_NONE};
}

PyObject *vonk_py_date_of(vonk_py_head head) {
    uint8_t at[_PyDateTime_DATETIME_DATASIZE] = {0};
    memcpy(at, head.bytes.at, vonk_min(head.bytes.len, sizeof at));
    if (!PyDateTimeAPI && !(PyDateTime_IMPORT)) return NULL;
    int year = at[0] << 8 | at[1], microsecond = at[7] << 16 | at[8] << 8 | at[9];
    return head.kind == VONK_PY_DATE ? PyDate_FromDate(year, at[2], at[3])
                                     : PyDateTime_FromDateAndTime(year, at[2], at[3], at[4], at[5], at[6], microsecond);
}
