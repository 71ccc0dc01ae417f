package acme.pools.mongo;

import com.mongodb.event.ConnectionPoolListener;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts a pool's events by name, because the listener's methods differ between versions. */
final class Events {
    private final Map<String, Integer> counts = new ConcurrentHashMap<>();

    ConnectionPoolListener listener() {
        Class<?>[] types = {ConnectionPoolListener.class};
        return (ConnectionPoolListener) Proxy.newProxyInstance(types[0].getClassLoader(), types, (it, method, with) -> {
            if (method.getDeclaringClass() == Object.class) {
                return method.invoke(this, with);
            }
            counts.merge(method.getName(), 1, Integer::sum);
            return null;
        });
    }

    private int count(String event) {
        return counts.getOrDefault(event, 0);
    }

    int checkedOut() {
        return count("connectionCheckedOut") - count("connectionCheckedIn");
    }
}
