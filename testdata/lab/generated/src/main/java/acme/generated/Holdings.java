package acme.generated;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import lab.Lab;
import lab.Threads;

/** The ways in which a request has its connection while it works. One that forgets never gives it back. */
final class Holdings {
    private static final ThreadLocal<Deque<Object>> UNITS = ThreadLocal.withInitial(ArrayDeque::new);
    private static final Set<Request> ACTIVE = ConcurrentHashMap.newKeySet();
    private static final Map<String, Object> BY_ID = new ConcurrentHashMap<>();
    private static final Map<String, CompletableFuture<Void>> PENDING = new ConcurrentHashMap<>();
    private static final AtomicInteger IDS = new AtomicInteger();

    /** How many entities a unit of work loads. */
    volatile int rows = 1;

    private final Books books;
    private final ExecutorService tasks;
    private final ExecutorService helpers = Executors.newCachedThreadPool(Threads.named("helper"));

    Holdings(Books books, int taskThreads) {
        this.books = books;
        tasks = Executors.newFixedThreadPool(taskThreads, Threads.named("task"));
    }

    interface Use {
        void with(Object connection) throws Exception;
    }

    interface Way {
        void hold(Use use, boolean forgets) throws Exception;
    }

    Way named(String name) {
        switch (name) {
            case "local":
                return this::inLocal;
            case "wrapper":
                return this::inWrapper;
            case "collection":
                return this::inCollection;
            case "thread-local":
                return this::inThreadLocal;
            case "registry":
                return (use, forgets) -> new Request().handle(use, forgets);
            case "map":
                return this::inMap;
            case "large-graph":
                return this::inLargeGraph;
            case "helper":
                return this::withHelper;
            case "task":
                return this::inTask;
            case "callback":
                return this::inCallback;
            default:
                throw new IllegalArgumentException("no way of holding named " + name);
        }
    }

    /** Takes back the connection of every request in the registry. */
    void reap() throws Exception {
        for (Request request : ACTIVE) {
            Object connection = request.lease.connection;
            if (connection != null) {
                books.giveBack(connection);
            }
        }
    }

    private void end(Object connection, boolean forgets) throws Exception {
        if (!forgets) {
            books.giveBack(connection);
        }
    }

    private void inLocal(Use use, boolean forgets) throws Exception {
        Object connection = books.borrow();
        try {
            use.with(connection);
        } finally {
            end(connection, forgets);
        }
    }

    private void inWrapper(Use use, boolean forgets) throws Exception {
        Lease lease = new Lease();
        lease.connection = books.borrow();
        try {
            use.with(lease.connection);
        } finally {
            end(lease.connection, forgets);
        }
    }

    private void inCollection(Use use, boolean forgets) throws Exception {
        List<Object> connections = new LinkedList<>();
        connections.add(books.borrow());
        try {
            use.with(connections.get(0));
        } finally {
            end(connections.get(0), forgets);
        }
    }

    private void inThreadLocal(Use use, boolean forgets) throws Exception {
        UNITS.get().push(books.borrow());
        try {
            use.with(UNITS.get().peek());
        } finally {
            if (!forgets) {
                books.giveBack(UNITS.get().pop());
            }
        }
    }

    private void inMap(Use use, boolean forgets) throws Exception {
        String id = "request-" + IDS.incrementAndGet();
        BY_ID.put(id, books.borrow());
        try {
            use.with(BY_ID.get(id));
        } finally {
            if (!forgets) {
                books.giveBack(BY_ID.remove(id));
            }
        }
    }

    private void inLargeGraph(Use use, boolean forgets) throws Exception {
        Unit unit = new Unit();
        unit.connection = books.borrow();
        for (int row = 0; row < rows; row++) {
            unit.last = new Entity(unit, unit.last);
            unit.entities.add(unit.last);
        }
        try {
            use.with(unit.connection);
        } finally {
            end(unit.connection, forgets);
        }
    }

    private void withHelper(Use use, boolean forgets) throws Exception {
        Lease lease = new Lease();
        lease.connection = books.borrow();
        try {
            helpers.submit(() -> {
                use.with(lease.connection);
                return null;
            }).get();
        } finally {
            end(lease.connection, forgets);
        }
    }

    private void inTask(Use use, boolean forgets) throws Exception {
        Object connection = books.borrow();
        tasks.execute(() -> finish(use, connection, forgets));
    }

    /** The work is a remote call here, and its reply closes the connection. */
    private void inCallback(Use use, boolean forgets) throws Exception {
        Object connection = books.borrow();
        String id = "call-" + IDS.incrementAndGet();
        CompletableFuture<Void> reply = new CompletableFuture<>();
        PENDING.put(id, reply);
        reply.thenRun(() -> finish(ignored -> {}, connection, false));
        if (!forgets) {
            helpers.submit(() -> {
                use.with(null);
                return PENDING.remove(id).complete(null);
            });
        }
    }

    private void finish(Use use, Object connection, boolean forgets) {
        Program.attempt(() -> {
            try {
                use.with(connection);
            } finally {
                end(connection, forgets);
            }
        });
    }

    private static final class Lease {
        Object connection;
    }

    private final class Request {
        final Lease lease = new Lease();

        void handle(Use use, boolean forgets) throws Exception {
            lease.connection = books.borrow();
            ACTIVE.add(this);
            try {
                use.with(lease.connection);
            } finally {
                Lab.check(forgets || ACTIVE.remove(this), "a request has left the registry");
                end(lease.connection, forgets);
            }
        }
    }

    /** As in an ORM's session: every entity points back at it, and at the one loaded before. */
    private static final class Unit {
        final List<Entity> entities = new ArrayList<>();
        Object connection;
        Entity last;
    }

    private static final class Entity {
        final Unit unit;
        final Entity previous;

        Entity(Unit unit, Entity previous) {
            this.unit = unit;
            this.previous = previous;
        }
    }
}
