package lab;

import java.util.Collection;
import java.util.Map;
import java.util.StringJoiner;

/** Just enough JSON for the truth, so that no library swells the dumps. */
final class Json {
    private Json() {}

    static String of(Object value) {
        if (value instanceof Map) {
            StringJoiner members = new StringJoiner(",", "{", "}");
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                members.add(of(entry.getKey()) + ":" + of(entry.getValue()));
            }
            return members.toString();
        }
        if (value instanceof Collection) {
            StringJoiner items = new StringJoiner(",", "[", "]");
            for (Object item : (Collection<?>) value) {
                items.add(of(item));
            }
            return items.toString();
        }
        if (value instanceof String) {
            return '"' + ((String) value).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
        }
        return String.valueOf(value);
    }
}
