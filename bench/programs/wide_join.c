/* Joins customers (email, name, address, notes) with orders (id, email, cents, description) on the email.
 * Fields are separated by tabs. Writes the customer's four and the order's other three. */
#include <vonk.h>

VONK_RECORD(Profile, (vonk_str, name), (vonk_str, address), (vonk_str, notes));
VONK_RECORD(Customer, (vonk_str, email), (Profile, profile));
VONK_RECORD(Purchase, (int64_t, id), (int64_t, cents), (vonk_str, description));
VONK_RECORD(Order, (vonk_str, email), (Purchase, purchase));

static Customer parse_customer(vonk_str line) {
    vonk_str fields[4] = {0};
    if (vonk_split(line, '\t', fields, 4) != 4) vonk_fail_at(line, "expected email, name, address and notes");
    return (Customer){fields[0], {fields[1], fields[2], fields[3]}};
}
VONK_MAP(parse_customer, vonk_str, Customer);

static Order parse_order(vonk_str line) {
    Order order = {0};
    if (!vonk_scan_i64(&line, '\t', &order.purchase.id) || !vonk_scan_field(&line, '\t', &order.email) ||
        !vonk_scan_i64(&line, '\t', &order.purchase.cents))
        vonk_fail_at(line, "expected id, email, cents and description");
    order.purchase.description = line;
    return order;
}
VONK_MAP(parse_order, vonk_str, Order);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 4) return vonk_usage(ctx, "wide_join CUSTOMERS ORDERS OUTPUT_DIR");

    vonk_rdd *customers = vonk_map(vonk_text_file(ctx, argv[1], 0), parse_customer_fn());
    vonk_rdd *orders = vonk_map(vonk_text_file(ctx, argv[2], 0), parse_order_fn());
    vonk_status status = vonk_save_as_text_file(vonk_join(customers, orders, VONK_AUTO), argv[3], NULL);

    vonk_stop(ctx);
    return status;
}
