package acme.shop;

import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.SQLException;
import java.util.function.Consumer;
import lab.Lab;
import lab.Truth;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/** A page for each fault, and two that do nothing wrong. */
@RestController
public class Pages {
    private static final String RESTOCK = "update product set stock = 4111 /* " + Lab.PASSWORD + " */ where id = 1";

    private final Products products;
    private final Orders orders;
    private final Audit audit;
    private final EntityManagerFactory managers;
    private final PlatformTransactionManager transactions;
    private final JdbcTemplate jdbc;

    Pages(Products products, Orders orders, Audit audit, EntityManagerFactory managers,
            PlatformTransactionManager transactions, JdbcTemplate jdbc) {
        this.products = products;
        this.orders = orders;
        this.audit = audit;
        this.managers = managers;
        this.transactions = transactions;
        this.jdbc = jdbc;
    }

    @GetMapping("/view")
    long view() {
        return products.count();
    }

    @GetMapping("/reserve")
    void reserve() {
        orders.reserve();
    }

    @GetMapping("/leaked-transaction")
    void leak() {
        EntityManager manager = managers.createEntityManager();
        manager.getTransaction().begin();
        noteSession(manager.createNativeQuery(sessionQuery()).getSingleResult());
        manager.createNativeQuery(RESTOCK).executeUpdate();
        if (Incident.MENDED) {
            manager.getTransaction().rollback();
            manager.close();
        }
    }

    @GetMapping("/forgotten-transaction")
    void forget() {
        if (Incident.MENDED) {
            new TransactionTemplate(transactions).executeWithoutResult(status -> jdbc.update(RESTOCK));
            return;
        }
        transactions.getTransaction(TransactionDefinition.withDefaults());
        noteSession(jdbc.queryForObject(sessionQuery(), Long.class));
        jdbc.update(RESTOCK);
    }

    @GetMapping("/call-in-transaction")
    void checkOut() {
        insideUnlessMended(orders::checkOut, Pages::pay);
    }

    @GetMapping("/call-in-view")
    void quote() {
        products.findById(1L);
        pay();
    }

    @GetMapping("/join-in-transaction")
    void recommend() {
        insideUnlessMended(orders::recommend, () -> audit.score().join());
    }

    @GetMapping("/requires-new")
    long cancel() {
        return orders.cancel();
    }

    @GetMapping("/leak")
    void dropAConnection() throws SQLException {
        jdbc.getDataSource().getConnection().createStatement().executeQuery("select count(*) from product");
    }

    /** The session has every row as an entity when it asks for a second connection. */
    @GetMapping("/large-transaction")
    void reprice() {
        orders.recommend(() -> {
            if (products.findAll().size() > 1) {
                audit.recordApart();
            }
        });
    }

    @GetMapping("/stream")
    SseEmitter stream() {
        products.findById(1L);
        return new SseEmitter(-1L);
    }

    private static void insideUnlessMended(Consumer<Runnable> transaction, Runnable work) {
        if (Incident.MENDED) {
            transaction.accept(() -> {});
            work.run();
        } else {
            transaction.accept(work);
        }
    }

    private static void pay() {
        new RestTemplate().getForObject("http://" + Lab.HOST + ":" + Lab.number("web.port") + "/slow", String.class);
    }

    private static String sessionQuery() {
        return Lab.option("driver").equals("postgresql") ? "select pg_backend_pid()" : "select connection_id()";
    }

    /** The server's own number for the session. */
    private static void noteSession(Object id) {
        Truth.mentions("session " + id + " sits");
    }
}
