package acme.pools.boot;

import acme.pools.jdbc.Database;
import lab.Task;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** The outer transaction. */
@Service
public class OrderService {
    private final JdbcTemplate jdbc;
    private final AuditService audit;

    public OrderService(JdbcTemplate jdbc, AuditService audit) {
        this.jdbc = jdbc;
        this.audit = audit;
    }

    @Transactional
    public void placeOrder(Task meanwhile) throws Exception {
        jdbc.execute(Database.QUERY);
        meanwhile.run();
        audit.recordAudit();
    }
}
