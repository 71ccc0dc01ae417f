package lab;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Caches of small mixed objects, averaging 58 dump bytes each, that give a dump the size and shape of a real one. */
final class Ballast {
    /** A cached customer is 24 objects. */
    private static final int DUMP_BYTES_PER_CUSTOMER = 24 * 58;

    private static final int CUSTOMERS_PER_CACHE = 40_000;

    /** JDK 8 spends two bytes on a character, so its texts are shorter. */
    private static final int NOTE_LENGTH = System.getProperty("java.version").startsWith("1.") ? 51 : 114;

    private static final String PROSE = "Leave the parcel with the neighbour if nobody is in. "
            + "Ring twice, as the bell is quiet, and mind the dog. "
            + "The invoice goes to the head office, not to the delivery address. Fragile.";

    private Ballast() {}

    static void load(long dumpBytes) {
        Map<Long, Customer> cache = null;
        for (long id = 0; id < dumpBytes / DUMP_BYTES_PER_CUSTOMER; id++) {
            if (id % CUSTOMERS_PER_CACHE == 0) {
                cache = Beans.put("customerCache" + id / CUSTOMERS_PER_CACHE, new HashMap<>());
            }
            cache.put(id, new Customer(id));
        }
    }

    private static final class Customer {
        final long id;
        final long createdMillis = System.currentTimeMillis();
        final String name;
        final List<Order> orders = new ArrayList<>(3);
        final Map<String, String> attributes = new HashMap<>(4);

        Customer(long id) {
            this.id = id;
            name = "customer-" + id;
            attributes.put("city", "city-" + id % 9973);
            attributes.put("token", Long.toHexString(id * 0x9E3779B97F4A7C15L));
            for (int index = 0; index < 3; index++) {
                orders.add(new Order(this, id * 3 + index));
            }
        }
    }

    private static final class Order {
        final Customer customer;
        final long id;
        final long cents;
        final int quantity;
        final String note;

        Order(Customer customer, long id) {
            this.customer = customer;
            this.id = id;
            cents = id * 7919 % 100_000;
            quantity = (int) (id % 9) + 1;
            int start = (int) (id % 31);
            note = PROSE.substring(start, start + NOTE_LENGTH + (int) (id % 41) - 20);
        }
    }
}
